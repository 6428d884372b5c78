import json
import sys

import numpy as np
import polars as pl
import psutil
import pytest

from tulkki.corpus import spelling
from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models import outside
from tulkki.models.seen import seen_rows
from tulkki.models.text import Text, balanced
from tulkki.models.vocabulary import Vocabulary
from tulkki.plan import jobs, retraining
from tulkki.plan.selection import chosen
from tulkki.plan.status import status
from tulkki.plan.steps import Systems
from tulkki.settings.systems import System
from tulkki.workspace import Workspace

OTHER = {"letters": "bdfghjrz", "vowels": "eyäö"}
# Translates with a table of whole sentences.
SCRIPT = """
import json, sys
table = json.load(open(sys.argv[1]))
for line in sys.stdin:
    print(table.get(line.strip(), "?"))
"""


def write(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def list_outside(workspace, direction, name, table):
    (workspace.root / "look_up.py").write_text(SCRIPT)
    (workspace.root / f"{name}.json").write_text(json.dumps(table))
    with workspace.editing(Pair.parse(direction)) as document:
        command = [sys.executable, "look_up.py", f"{name}.json"]
        document.setdefault("systems", []).append({"name": name, "direction": direction, "command": command})


def trained_on(workspace, run):
    """The sentences in the files that the trainer read, with no trust in the model's own list."""
    pieces = (run.folder(workspace) / "pieces.json").read_bytes()
    found = set()
    for data in workspace.cache.root.glob("dataset-*"):
        if (data / "pieces.json").read_bytes() == pieces:
            vocabulary, names, train = Vocabulary.load(data), np.array(json.loads(pieces)), np.load(data / "train.npz")
            for side in ("source", "target"):
                sentences = np.split(train[side], train[f"{side}_lengths"].cumsum()[:-1])
                found |= {vocabulary.join(names[ids[:-1]].tolist()) for ids in sentences}
    assert found
    return found


@pytest.fixture(scope="module")
def three(tmp_path_factory, add_toy, toy_pairs, train):
    """Two pairs with English, a test set between their other languages, and a multilingual model."""
    workspace = Workspace.create(tmp_path_factory.mktemp("three"))
    tests = add_toy(workspace, "qaa", 500), add_toy(workspace, "qab", 300, seed=1, **OTHER)
    # Its sentences are among the training pairs of both.
    across = [(a, b) for (_, a), (_, b) in zip(toy_pairs(100)[70:], toy_pairs(100, **OTHER)[70:], strict=True)]
    with (workspace.data / "qab-train.tsv").open("a") as file:
        file.writelines(f"{a}\t{b}\n" for a, b in [*toy_pairs(100, **OTHER)[70:], *toy_pairs(60, **OTHER)[30:]])
    write(workspace.data / "across.tsv", across)
    (workspace.corpora / "qaa-qab.yaml").write_text("tests:\n  toy: {path: data/across.tsv, columns: [qaa, qab]}\n")
    train(workspace, "en-qaa qaa-en en-qab", "many", updates=600)
    return workspace, tests, across


def test_one_model_writes_the_language_that_is_asked_for(three, share_right):
    workspace, (first, second), _ = three
    runs = [chosen(workspace, Direction.parse(each), None) for each in ("en-qaa", "en-qab", "qaa-en")]
    assert len({run.model for run in runs}) == 1
    for run, pairs in zip(runs, (first, second, [pair[::-1] for pair in first]), strict=True):
        assert share_right(workspace, run, pairs) > 0.5, run.direction
    assert not retraining.waiting(workspace)


def test_a_zero_shot_row_is_marked(three, run_tulkki):
    rows = json.loads(run_tulkki(three[0], "leaderboard", "--json").stdout)
    marks = {row["direction"]: row["zero_shot"] for row in rows if row["system"] == "many"}
    assert marks == {"en-qaa": False, "qaa-en": False, "en-qab": False, "qaa-qab": True}


def test_no_held_out_sentence_of_any_direction_reaches_a_multilingual_model(three):
    workspace, tests, across = three
    held = {text for pairs in (*tests, across) for pair in pairs for text in pair}
    assert not held & trained_on(workspace, chosen(workspace, Direction("en", "qaa"), "many"))


def test_a_pivot_chains_two_systems_and_a_multilingual_model_is_a_parent(three, train, share_right, add_toy):
    workspace, _, across = three
    run = train(workspace, "qaa-qab", pivot=["en"])
    assert (run.system, list(run.uses)) == ("pivot-en", ["qaa-en/many", "en-qab/many"])
    assert share_right(workspace, run, across) > 0.3
    pairs = add_toy(workspace, "qac", 200, seed=2, letters="কমনপসতভল", vowels="াোুি")
    child = train(workspace, "qac-en", parent="qaa-en", updates=40)
    assert share_right(workspace, child, [pair[::-1] for pair in pairs]) > 0.3
    # A pair with no text of its own can still be translated.
    assert chosen(workspace, Direction("qac", "qab"), train(workspace, "qac-qab", pivot=["en"]).system)
    jobs.rebuild(workspace, Pair("qab", "qac"))
    assert "qab-qac: no text of its own" in list(status(workspace))


def test_the_legs_of_a_pivot_are_kept_clear_of_its_test_set(workspace, add_toy, toy_pairs, train):
    add_toy(workspace, "qaa", 100), add_toy(workspace, "qab", 100, **OTHER)
    across = [(a, b) for (_, a), (_, b) in zip(toy_pairs(100)[70:], toy_pairs(100, **OTHER)[70:], strict=True)]
    write(workspace.data / "across.tsv", across)
    (workspace.corpora / "qaa-qab.yaml").write_text("tests:\n  toy: {path: data/across.tsv, columns: [qaa, qab]}\n")
    for code, direction in (("qaa", "qaa-en"), ("qab", "en-qab")):
        with workspace.editing(Pair("en", code)) as document:
            document["systems"] = [{"name": "leg", "direction": direction, "updates": 1}]
    train(workspace, "qaa-qab", pivot=["en"])
    for direction in ("qaa-en", "en-qab"):
        leg = chosen(workspace, Direction.parse(direction), "leg")
        assert not {text for pair in across for text in pair} & trained_on(workspace, leg)


def test_translate_can_ask_for_a_sources_tag(workspace, add_toy, toy_pairs, train, share_right):
    pairs = add_toy(workspace, count=600)
    write(workspace.data / "loud.tsv", [(a, b.replace(".", "!")) for a, b in toy_pairs(400, seed=3)])
    with workspace.editing(Pair("en", "qaa")) as document:
        document["sources"][0]["tags"] = "calm"
        document["sources"].append({"path": "data/loud.tsv", "columns": ["en", "qaa"], "tags": "loud"})
    run = train(workspace, "en-qaa", updates=350)
    assert share_right(workspace, run, pairs, tags=("calm",)) > 0.7
    assert share_right(workspace, run, [(a, b.replace(".", "!")) for a, b in pairs], tags=("loud",)) > 0.7
    with pytest.raises(UserError, match="Its tags: calm, loud"):
        share_right(workspace, run, pairs, tags=("soft",))


@pytest.mark.parametrize("route", ["back_translator", "teacher"])
def test_synthetic_pairs_are_counted_apart_and_carry_no_held_out_sentence(workspace, add_toy, toy_pairs, train, route):
    held, more = add_toy(workspace, count=100), toy_pairs(460)[160:]
    # The text holds held-out sentences, and the outside system writes others where it should not.
    side = int(route == "back_translator")
    table = {pair[side]: pair[1 - side] for pair in [*toy_pairs(160), *more]}
    table |= {pair[side]: leak[1 - side].upper() for pair, leak in zip(more[:10], held, strict=False)}
    write(workspace.data / "alone.txt", [[pair[side]] for pair in more + held])
    with workspace.editing(Pair("en", "qaa")) as document:
        document["monolingual"] = [{"path": "data/alone.txt", "language": ("en", "qaa")[side]}]
    list_outside(workspace, ("en-qaa", "qaa-en")[side], "vendor", table)
    run = train(workspace, "en-qaa", updates=1, **{route: "vendor"}, round_trip="none" if side else None)
    corpus = build(workspace, Pair("en", "qaa"))
    assert run.train_pairs == corpus.train_pairs
    assert run.synthetic_pairs == sum(corpus.monolingual.values()) - 10 + (0 if side else corpus.train_pairs)
    read = {text.lower() for text in trained_on(workspace, run)}
    assert more[-1][0].lower() in read
    assert not read & {text.lower() for pair in toy_pairs(60) for text in pair}
    rules = {code: spelling.rules(workspace, code) for code in ("en", "qaa")}
    assert not seen_rows(
        run.folder(workspace), {"en": [[a] for a, _ in held], "qaa": [[b] for _, b in held]}, rules
    ).any()

    write(workspace.data / "alone.txt", [[pair[side]] for pair in toy_pairs(560)[160:]])
    build(workspace, Pair("en", "qaa"))
    assert "monolingual" in retraining.due(Systems(workspace), Systems(workspace).all[f"en-qaa/{run.system}"])


def test_a_round_trip_drops_bad_back_translations_and_the_same_command_keeps_its_choices(copy, toy_pairs, train):
    more = toy_pairs(200, seed=7)
    write(copy.data / "alone.txt", [[made_up] for _, made_up in more])
    with pytest.raises(UserError, match="--monolingual qaa"):
        train(copy, "en-qaa", back_translate=True, updates=1)
    with copy.editing(Pair("en", "qaa")) as document:
        document["monolingual"] = [{"path": "data/alone.txt", "language": "qaa"}]
    list_outside(copy, "qaa-en", "vendor", {b: a if row % 2 else "Dog." for row, (a, b) in enumerate(more)})
    run = train(copy, "en-qaa", back_translator="vendor", updates=1)
    assert list(run.uses) == ["qaa-en/vendor", "en-qaa/transformer"]
    # Half are right. With so few words in the language, some of the others agree by chance.
    assert 95 <= run.synthetic_pairs <= 140
    assert train(copy, "en-qaa", back_translator="vendor", updates=1).model == run.model


def test_an_outside_system_has_a_row_is_never_the_default_and_runs_only_while_listed(
    copy, toy_pairs, train, run_tulkki
):
    list_outside(copy, "en-qaa", "vendor", dict(toy_pairs(60)))
    train(copy, "en-qaa", "vendor")
    rows = {row["system"]: row for row in json.loads(run_tulkki(copy, "leaderboard", "--json").stdout)}
    assert rows["vendor"]["bleu"] == pytest.approx(100)
    assert chosen(copy, Direction("en", "qaa"), None).system == "transformer"
    with pytest.raises(UserError, match="Only the pair's YAML"):
        train(copy, "en-qaa", "other", command="cat")
    with copy.editing(Pair("en", "qaa")) as document:
        document["systems"].pop()
        document["tests"]["more"] = {"path": "data/qaa-dev.tsv", "columns": ["en", "qaa"]}
    assert "no longer names" in run_tulkki(copy, "translate", "en-qaa", "--system=vendor", stdin="a", fails=True).stderr
    train(copy, "en-qaa")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-program"], "cannot be started"),
        (["sh", "-c", "echo no key >&2; exit 3"], "status 3. It said: no key"),
        (["head", "-n1"], "wrote 1 lines for 2"),
        (["printf", r"\377\n\n"], "other than UTF-8"),
        (["yes"], "far more"),
        (["sh", "-c", "sleep 60 & wait"], "did not end in"),
    ],
)
def test_a_command_that_fails_hangs_or_loses_lines_gets_a_clear_error(tmp_path, command, message):
    before = psutil.Process().children(recursive=True)
    system = System(name="a", direction="en-fi", command=command, minutes=0.01 if "sleep" in command[-1] else 1)
    with pytest.raises(UserError, match=message) as raised:
        list(outside.translate(system, tmp_path, ["a", "b"], 10))
    assert command[-1] not in str(raised.value)
    assert psutil.Process().children(recursive=True) == before


def test_a_command_gets_text_as_text_and_no_empty_line(tmp_path):
    lines = ["$(touch a); `b`", "", "one\u2028two\r"]
    system = System(name="a", direction="en-fi", command="grep .")
    assert list(outside.translate(system, tmp_path, lines, 2)) == [lines[0], "", "one two"]


@pytest.mark.parametrize(
    ("sizes", "synthetic", "weights"),
    [
        ((100, 400), False, [1, 0.5]),
        ((100, 400), True, [1, 0.5]),
        ((400, 100), False, [0.5, 1]),
        ((400, 100), True, [1, 1]),
    ],
)
def test_a_small_text_is_repeated_unless_it_is_synthetic(sizes, synthetic, weights):
    first, second = (pl.DataFrame({"weight": [1.0] * size}) for size in sizes)
    texts = balanced([Text(None, first, first), Text(None, second, second, synthetic)], temperature=2)
    assert [text.train["weight"][0] for text in texts] == pytest.approx(weights)
