"""One system, submission or pair must not spoil another."""

import json
from types import SimpleNamespace

import pytest

from tulkki.corpus import adding
from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.plan import parents, requests, selection

EN_QAA, QAA_EN = Direction("en", "qaa"), Direction("qaa", "en")


def test_a_system_that_is_down_does_not_keep_a_new_one_off_the_site(workspace, add_toy, tulkki):
    add_toy(workspace)
    with workspace.editing(EN_QAA.pair) as document:
        commands = {"vendor": "sh -c 'test ! -e down && cat'", "new": "cat"}
        document["systems"] = [{"name": n, "direction": "en-qaa", "command": c} for n, c in commands.items()]
    tulkki("train", "en-qaa", "--name=vendor")
    (workspace.root / "down").touch()
    for name in ("dev", "test"):
        path = workspace.data / f"qaa-{name}.tsv"
        path.write_text(path.read_text().partition("\n")[2])
    assert "vendor is not scored" in tulkki("train", "en-qaa", "--name=new", fails=True).stderr
    assert "new" in {row["system"] for row in json.loads((workspace.site / "board.json").read_bytes())}


def test_a_system_cannot_take_a_submissions_name_and_publishing_keeps_a_teams_folder(workspace, add_toy, tulkki):
    (output := workspace.root / "mine.txt").write_text("".join(f"{second}\n" for _, second in add_toy(workspace)))
    tulkki("submit", "en-qaa", output)
    with pytest.raises(UserError, match="has a submission named mine"):
        requests.register(workspace, [EN_QAA], "mine")
    assert not workspace.pair_file(EN_QAA.pair).systems

    (workspace.site / "our-faq").mkdir()
    tulkki("withdraw", "en-qaa", "mine")
    assert [path.name for path in workspace.site.glob("*-*/")] == ["our-faq"]


def test_a_broken_pair_does_not_stop_the_choice_of_a_parent(workspace, add_toy):
    for code, count in (("qaa", 100), ("qab", 300), ("qac", 300)):
        add_toy(workspace, code, count)
    (workspace.data / "qab-train.tsv").unlink()
    assert parents.closest(workspace, QAA_EN) == Direction("qac", "en")


def test_naming_a_multilingual_system_again_keeps_its_settings(workspace, add_toy):
    add_toy(workspace)
    first = requests.register(workspace, [EN_QAA, QAA_EN], "many", updates=7)
    assert requests.register(workspace, [EN_QAA, QAA_EN], "many") == first


def test_systems_on_sources_with_names_in_another_script_get_different_names(workspace, add_toy, toy_pairs):
    add_toy(workspace)
    names = ["словарь.tsv", "заметки.tsv"]
    with workspace.editing(Pair("en", "qaa")) as document:
        for seed, name in enumerate(names, 1):
            (workspace.data / name).write_text("".join(f"{a}\t{b}\n" for a, b in toy_pairs(60, seed)))
            document["sources"].append({"path": f"data/{name}", "columns": ["en", "qaa"]})
    assert len({requests.register(workspace, [EN_QAA], None, only=[name]).name for name in names}) == 2


def test_a_model_goes_out_of_use_for_a_source_that_is_removed_but_not_for_one_that_is_renamed(
    workspace, add_toy, toy_pairs
):
    def run():
        corpus = build(workspace, EN_QAA.pair, accept=True)
        return SimpleNamespace(direction=EN_QAA, corpus=corpus.version, trained=True, only=())

    def add(name):
        (path := workspace.data / name).write_text("".join(f"{a}\t{b}\n" for a, b in toy_pairs(60, seed=3)))
        adding.add(workspace, EN_QAA.pair, [str(path)], columns=["en", "qaa"])

    add_toy(workspace)
    add("letters.tsv")
    holder = run()
    adding.remove(workspace, EN_QAA.pair, "letters.tsv")
    assert selection._removed_source(workspace, holder, run()) == "letters.tsv"
    add("renamed.tsv")
    assert selection._removed_source(workspace, holder, run()) is None
