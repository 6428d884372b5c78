"""What people do with their files between one build and the next."""

import os
import time

import pytest

from tulkki.corpus import adding, spelling
from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan.status import status
from tulkki.workspace import Workspace


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def test_a_file_that_is_edited_and_added_again_replaces_its_old_copy(workspace, invented, tmp_path):
    pair, rows = Pair("en", "fi"), invented(60)
    for edition in (rows[:30], [(rows[0][0], "Mended."), *rows[1:40]]):
        adding.add(workspace, pair, [str(write(tmp_path / "notes.tsv", [pair, *edition]))])
    assert [source.path for source in workspace.pair_file(pair).sources] == ["data/2/notes.tsv"]
    adding.add(workspace, pair, [str(write(tmp_path / "other" / "notes.tsv", [pair, *rows[40:]]))])
    assert len(workspace.pair_file(pair).sources) == 2


def test_an_export_overwrites_no_source_even_in_a_folder_with_brackets(run_tulkki, invented, tmp_path):
    workspace = Workspace.create(tmp_path / "Corpus [2026]")
    source = write(workspace.data / "train.tsv", [("en", "fi"), *invented(50)])
    run_tulkki(workspace, "add", "en-fi", source)
    run_tulkki(workspace, "build")
    before = write(source, [("en", "fi"), *invented(60)]).read_bytes()
    run_tulkki(workspace, "build")
    assert "a source of en-fi" in run_tulkki(workspace, "export", "corpus", "en-fi", workspace.data, fails=True).stderr
    assert source.read_bytes() == before
    run_tulkki(workspace, "export", "corpus", "en-fi", workspace.root / "out")
    assert (workspace.root / "out" / "train.tsv").read_text() == run_tulkki(workspace, "show", "en-fi", "train").stdout


def test_sets_that_were_carved_before_the_columns_were_mended_are_refused(workspace, invented):
    write(workspace.data / "a.tsv", invented(300))
    settings = workspace.corpora / "qaa-qab.yaml"
    settings.write_text("sources: [{path: data/a.tsv, columns: [qaa, qab]}]")
    build(workspace, Pair("qaa", "qab"))
    settings.write_text("sources: [{path: data/a.tsv, columns: [qab, qaa]}]")
    with pytest.raises(UserError, match="other way round"):
        build(workspace, Pair("qaa", "qab"))


def test_a_limit_on_a_crawl_costs_no_pair_of_a_source_that_it_repeats(desk, invented):
    pair, rows = desk(), invented(100)
    held = f"dev: {pair.text('dev', invented(3, 1))}\ntests: {{own: {pair.text('test', invented(3, 2))}}}"
    pair.settle(f"sources: [{pair.text('crawl', rows, 'max_pairs: 5')}, {pair.text('own', rows[:50])}]\n{held}")
    assert set(pair.build().rows("train")) > set(rows[:50])


def test_a_latin_name_in_unspaced_text_is_no_wrong_script(desk):
    rows = [
        ("I use Facebook.", "我用Facebook。"),
        ("We drink tea at home.", "我们在家里喝茶。"),
        ("It is cold today.", "今天天气很冷。"),
    ]
    assert desk("en-zh").give(rows).build().rows("train") == rows


def test_short_cyrillic_uzbek_is_transliterated(workspace):
    assert spelling.unify(["Она келди.", "Бу от."], spelling.rules(workspace, "uz")) == ["Ona keldi.", "Bu ot."]


def test_corrections_and_spelling_rules_may_spell_their_language_as_the_yaml_may(workspace, desk, invented):
    rows = invented(10)
    write(workspace.corpora / "fin-eng.corrections.TSV", [("action", "en", "fi"), ("drop", *rows[0])])
    write(workspace.root / "spelling" / "fin.yml", [("replace: [{find: ä, write: ae}]",)])
    kept = desk().give(rows).build().rows("train")
    assert kept == [(first, second.replace("ä", "ae")) for first, second in rows[1:]]


def test_a_heading_may_use_a_languages_other_name(workspace, tmp_path):
    rows = [("English", "Assamese", "Bengali"), ("Englishman", "ইংৰাজ", "ইংরেজ"), ("I go.", "মই যাওঁ।", "আমি যাই।")]
    [added] = adding.add(workspace, Pair("en", "bn"), [str(write(tmp_path / "three.tsv", rows))])
    assert added.pairs == 2


def test_a_folders_files_are_read_or_named(workspace, invented, tmp_path, capsys):
    rows = [("en", "fi"), *invented(10)]
    for name in ("en_to_fi.tsv", "my_en_fi.tsv", "part.src"):
        write(tmp_path / "folder" / name, rows)
    [added] = adding.add(workspace, Pair("en", "fi"), [str(tmp_path / "folder")])
    assert added.pairs == 20
    assert "passed over part.src" in capsys.readouterr().err


def test_an_edit_to_a_copied_files_original_is_noticed_until_it_is_added_again(workspace, invented, tmp_path, capsys):
    pair, rows = Pair("en", "fi"), invented(40)
    adding.add(workspace, pair, [str(original := write(tmp_path / "notes.tsv", [pair, *rows[:35]]))])
    later = time.time() + 60
    os.utime(original, (later, later))
    assert "has been edited" not in "".join(status(workspace))
    os.utime(write(original, [pair, *rows]), (later, later))
    assert f"{original} has been edited" in "".join(status(workspace))
    build(workspace, pair)
    assert f"{original} has been edited" in capsys.readouterr().err
    adding.add(workspace, pair, [str(original)])
    assert "has been edited" not in "".join(status(workspace))


@pytest.mark.parametrize("only", ["notes.tsv", "notes.tsv (2)"])
def test_removing_a_source_never_changes_what_a_systems_only_names(workspace, invented, tmp_path, only):
    pair = Pair("en", "fi")
    for seed in (1, 2):
        adding.add(workspace, pair, [str(write(tmp_path / str(seed) / "notes.tsv", [pair, *invented(30, seed)]))])
    with workspace.editing(pair) as document:
        document["systems"] = [{"name": "field", "direction": "en-fi", "only": [only]}]
    with pytest.raises(UserError, match="en-fi/field has notes"):
        adding.remove(workspace, pair, "notes.tsv")
    assert len(workspace.pair_file(pair).sources) == 2


def test_whatever_makes_a_version_says_what_it_dropped(desk, invented, capsys):
    desk().give([*invented(30), ("Same.", "Same.")]).build()
    assert "1  untranslated" in capsys.readouterr().err


def test_a_terminal_without_the_languages_letters_stops_no_command(tulkki, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    path = write(tmp_path / "notes.tsv", [("en", "fi"), ("Good night.", "Hyvää yötä.")])
    assert r"Hyv\xe4" in tulkki("add", "en-fi", path).stdout
