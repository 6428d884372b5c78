"""Rows of multilingual systems, pivots, outside commands and systems with synthetic text."""

import pytest

from tulkki.corpus.build import build
from tulkki.languages import Direction, Pair
from tulkki.leaderboard import board, exports, terminal
from tulkki.store import fingerprint

OTHER = {"letters": "bdfghjrz", "vowels": "eyäö"}
UNKNOWN = {"train_pairs": 0, "train_seconds": 0, "tokens_per_second": 0, "updates": 0, "parameters": 0}


def test_a_zero_shot_row_shows_its_wrong_language_and_is_stale_by_the_text_that_it_read(lab, add_toy, toy_pairs):
    workspace = lab.workspace
    add_toy(workspace, "qaa", 150), add_toy(workspace, "qab", 150, **OTHER)
    english, sources = zip(*toy_pairs(40, seed=5), strict=True)
    references = [text for _, text in toy_pairs(40, seed=5, **OTHER)]
    lab.test_set(sources, references, direction="qaa-qab")
    outputs = [*english[:5], *sources[5:9], "Это не тот язык.", *references[10:]]
    many = {"trained_on": ["qaa-en", "en-qab"], "model": "model-many"}
    for direction in many["trained_on"]:
        build(workspace, Pair.parse(direction))
        lab.train("many", {}, direction, **many)
    lab.train("many", dict(zip(sources, outputs, strict=True)), "qaa-qab", **many)
    legs = {"qaa-en/many": "model-many", "en-qab/many": "model-many"}
    lab.train("chain", {}, "qaa-qab", recipe="pivot", uses=legs)
    lab.train("mute", dict.fromkeys(sources, "?"), "qaa-qab", trained_on=many["trained_on"])

    rows = lab.rows(direction="qaa-qab")
    assert {name: (row["kind"], row["zero_shot"], row["wrong_language"]) for name, row in rows.items()} == {
        "many": ("trained", True, pytest.approx(0.25)),
        "mute": ("trained", True, None),
        "chain": ("pivot", False, None),
        "copy": ("baseline", False, None),
    }
    assert not rows["many"]["stale"]
    page = (lab.publish() / "qaa-qab" / "index.html").read_text()
    assert "25% wrong language" in page
    assert "language unchecked" in page

    add_toy(workspace, "qab", 170, **OTHER)
    build(workspace, Pair("en", "qab"))
    rows = lab.rows(direction="qaa-qab")
    assert rows["many"]["stale"]
    assert rows["chain"]["stale"]
    assert lab.rows("toy", "qaa-en")["many"]["stale"]
    assert ">stale<" in (lab.publish() / "qaa-qab" / "index.html").read_text()


def test_an_outside_command_shows_no_zeros_and_never_its_words(lab, news, capsys):
    command = ["vendor", "--key=s3cret"]
    with lab.workspace.editing(Pair("en", "fi")) as document:
        document["systems"] = [{"name": "vendor", "direction": "en-fi", "command": command}]
    vendor = lab.train(
        "vendor", news.model(0.1), recipe="command", settings={"command": fingerprint(command)}, **UNKNOWN
    )
    lab.train("chain", news.model(0.3), recipe="pivot", uses={"en-fi/vendor": vendor.model})
    for name in ("vendor", "chain"):
        row = lab.rows()[name]
        assert {row[field] for field in (*UNKNOWN, "synthetic_pairs", "overlap", "seed")} == {None}
    terminal.show(lab.workspace)
    assert "Pairs" not in capsys.readouterr().out
    assert not any(b"s3cret" in path.read_bytes() for path in lab.publish().rglob("*") if path.is_file())


def test_each_method_is_set_against_the_same_recipe_trained_alone(lab, news, capsys):
    lab.train("plain", news.model(0.6), settings={"units": "bpe"})
    lab.train("letters", news.model(0.1), settings={"units": "char"})
    helped = {
        "child": {"parent": "en-es/transformer", "parent_model": "model-0"},
        "many": {"trained_on": ["en-fi", "fi-en"], "seed": 2},
        "back": {"synthetic_pairs": 12_345, "uses": {"fi-en/transformer": "model-1"}, "seed": 3},
    }
    for seed, (name, fields) in enumerate(helped.items()):
        lab.train(name, news.model(0.2, seed), settings={"units": "bpe"}, **fields)
    rows = lab.rows()
    assert {name: row["over_no_parent"]["over"] for name, row in rows.items() if row["over_no_parent"]} == (
        dict.fromkeys(helped, "plain")
    )
    assert not any(row["seeds"] for row in rows.values())
    assert (rows["back"]["train_pairs"], rows["back"]["synthetic_pairs"]) == (3000, 12_345)
    terminal.show(lab.workspace)
    tables = board.tables(lab.workspace, [Direction("en", "fi")])
    page = (lab.publish() / "en-fi" / "index.html").read_text()
    for text in (capsys.readouterr().out, page, exports.as_markdown(tables), exports.as_latex(tables)):
        assert "12,345" in text
