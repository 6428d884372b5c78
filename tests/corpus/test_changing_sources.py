"""Sources as they change over a project's life: newer editions, folders that fill up, files that are joined."""

import openpyxl
import polars as pl
import pytest

from tulkki.corpus import adding, sources, versions
from tulkki.corpus.build import build
from tulkki.corpus.summary import Summary
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan.study import export_study
from tulkki.settings.sources import Source
from tulkki.workspace import Workspace

PAIR = Pair("en", "qaa")
COLUMNS = {"en": 1, "qaa": 2}


def write(path, rows, header=("en", "qaa")):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text("".join("\t".join(row) + "\n" for row in [*filter(None, [header]), *rows]))
    return path


def read(workspace):
    [source] = workspace.pair_file(PAIR).sources
    return sources.read(sources.fetch(workspace, PAIR, source), PAIR, source).select("first", "second").rows()


def test_a_newer_edition_is_not_read_with_the_old_ones_columns(workspace, toy_pairs, tmp_path):
    pairs, path = toy_pairs(40), tmp_path / "notes.tsv"
    adding.add(workspace, PAIR, [str(write(path, pairs, None))], columns=COLUMNS)
    adding.add(workspace, PAIR, [str(write(path, [pair[::-1] for pair in pairs], ("qaa", "en")))])
    assert read(workspace) == pairs


def test_a_folders_tables_are_read_or_named_whatever_they_are_called(toy_pairs, tmp_path, capsys):
    pairs, names = toy_pairs(40), ["a.tsv", "citations.tsv", "qaa_to_en.tsv", "my_en_notes.tsv"]
    for number, name in enumerate(names):
        write(tmp_path / name, pairs[number::4])
    assert len(sources.read([tmp_path], PAIR, Source(path="."))) == 30
    assert "passed over my_en_notes.tsv, as named for another pair" in capsys.readouterr().err


@pytest.mark.parametrize(("above", "told"), [(2, False), (15, True)])
def test_many_rows_above_a_header_are_not_dropped_in_silence(toy_pairs, tmp_path, capsys, above, told):
    pairs = toy_pairs(40)
    path = write(tmp_path / "joined.tsv", [*pairs[:above], ("en", "qaa"), *pairs[above:]], None)
    sources.read([path], PAIR, Source(path=path.name))
    assert (f"{above} rows above the header" in capsys.readouterr().err) == told


def test_a_folders_hidden_files_do_not_make_it_stale(workspace, toy_pairs):
    folder = write(workspace.data / "checkout" / "a.tsv", toy_pairs(40)).parent
    adding.add(workspace, PAIR, [str(folder)])
    build(workspace, PAIR)
    write(folder / ".git" / "FETCH_HEAD", [])
    assert not versions.staleness(workspace, PAIR)
    write(folder / "b.tsv", toy_pairs(5, seed=1))
    assert versions.staleness(workspace, PAIR)


def test_a_carved_test_set_can_be_made_private_whole(workspace, toy_pairs, tmp_path):
    adding.add(workspace, PAIR, [str(write(tmp_path / "all.tsv", toy_pairs(600)))])
    size = build(workspace, PAIR).tests.popitem()[1].sentences
    secret = tmp_path / "secret.tsv"
    secret.write_bytes(versions.carved_file(workspace, PAIR, "test").read_bytes())
    adding.add(workspace, PAIR, [str(secret)], test="secret", private=True, columns=COLUMNS)
    assert sorted(each.sentences for each in build(workspace, PAIR).tests.values()) == [0, size]


def test_a_newer_edition_keeps_the_columns_that_still_fit_and_names_the_rows_that_it_lacks(
    workspace, toy_pairs, tmp_path, capsys
):
    pairs, path = toy_pairs(40), tmp_path / "notes.tsv"
    rows = [(english.upper(), english, other) for english, other in pairs]
    adding.add(workspace, PAIR, [str(write(path, rows[:30], None))], columns={"en": "B", "qaa": "C"})
    adding.add(workspace, PAIR, [str(write(path, rows[1:], None))])
    assert read(workspace) == pairs[1:]
    assert "1 of the old pairs changed or went: notes.tsv:1" in capsys.readouterr().err


def test_a_respelled_or_renamed_edition_is_pointed_out_and_the_old_one_can_be_removed(
    workspace, toy_pairs, tmp_path, tulkki
):
    pairs = toy_pairs(40)
    respelled = [(english, other.replace("a", "ä")) for english, other in pairs]
    adding.add(workspace, PAIR, [str(write(tmp_path / "old notes.tsv", pairs))])
    assert "tulkki remove en-qaa 'old notes.tsv'" in tulkki("add", PAIR, write(tmp_path / "v2.tsv", respelled)).stderr
    assert "Did you mean old notes.tsv?" in tulkki("remove", PAIR, "old notes", fails=True).stderr
    tulkki("remove", PAIR, "old notes.tsv")
    assert read(workspace) == respelled
    assert (workspace.data / "old notes.tsv").is_file()


@pytest.mark.parametrize(
    "header", [("ID", "Speaker", "Wɛka", "Gloss", "Free translation"), ("Nr", "Who", "Wɛka", "Gloss", "English")]
)
def test_a_linguists_sheet_is_read_without_its_header_and_its_gloss(toy_pairs, tmp_path, header):
    pairs = toy_pairs(40)
    rows = [
        (f"WK-{n}", "Ana T.", other, english.replace(" ", "-3SG "), english) for n, (english, other) in enumerate(pairs)
    ]
    path = write(tmp_path / "field.tsv", rows, header)
    assert sources.read([path], PAIR, Source(path=path.name)).select("first", "second").rows() == pairs
    with pytest.raises(UserError, match="no column 'Weka'"):
        sources.read([path], PAIR, Source(path=path.name, columns={"en": header[4], "qaa": "Weka"}))


def test_reading_several_sheets_is_said(toy_pairs, tmp_path, capsys):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, toy_pairs(30)), (book.create_sheet("Speakers"), [("Teacher here", "José Ruiz")])):
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    sources.read([path], PAIR, Source(path=path.name, columns=COLUMNS))
    assert "1 rows of book.xlsx[Speakers]" in capsys.readouterr().err


def test_a_carved_pair_that_is_mended_on_both_sides_stays_out_of_training_and_is_reported(workspace, toy_pairs):
    pairs = toy_pairs(600)
    adding.add(workspace, PAIR, [str(path := write(workspace.data / "all.tsv", pairs))])
    build(workspace, PAIR)
    carved = [tuple(row.split("\t")) for row in versions.carved_file(workspace, PAIR, "test").read_text().splitlines()]
    old = max(carved, key=lambda pair: len(pair[0]))
    new = tuple(f"{side[:-1]}s{side[-1]}" for side in old)
    write(path, [new if pair == old else pair for pair in pairs])
    folder = build(workspace, PAIR).folder(workspace)
    rejected = pl.read_parquet(folder / "rejected.parquet").select("first", "second", "reason").rows()
    assert (*new, "held out: test carved") in rejected
    assert any("No source has 1 of the pairs" in note for note in Summary.load(folder).notes)


def test_an_exported_study_has_the_same_corpus_though_a_new_build_would_learn_other_languages(
    workspace, add_toy, tmp_path
):
    add_toy(workspace)
    corpus = build(workspace, PAIR)
    add_toy(workspace, "qab", letters="bdfghjrz")
    with pytest.raises(UserError, match="en-qab is not built"):
        export_study(workspace, tmp_path / "study")
    build(workspace, Pair("en", "qab"))
    export_study(workspace, tmp_path / "study")
    assert build(Workspace(tmp_path / "study"), PAIR) == corpus
    assert build(workspace, PAIR, relearn=True).version != corpus.version


def test_a_newer_edition_in_utf_8_is_not_read_in_the_old_ones_encoding(workspace, toy_pairs, tmp_path):
    pairs, path = [*toy_pairs(40), ("Yes, please.", "Да, пожалуйста.")], tmp_path / "notes.tsv"
    path.write_bytes(write(path, pairs).read_text().encode("koi8-r"))
    adding.add(workspace, PAIR, [str(path)], encoding="koi8-r")
    adding.add(workspace, PAIR, [str(write(path, pairs))])
    assert read(workspace) == pairs


@pytest.mark.parametrize(
    ("top", "columns"),
    [
        ([("Translated from", "English"), ("en", "qaa")], None),
        ([("Source language", "English"), ("English", "Teksti")], {"en": "English", "qaa": "Teksti"}),
    ],
)
def test_a_whole_header_wins_over_a_title_that_names_one_language(toy_pairs, tmp_path, top, columns):
    path = write(tmp_path / "a.tsv", [*top, *toy_pairs(20)], None)
    found = sources.read([path], PAIR, Source(path=path.name, columns=columns))
    assert found.select("first", "second").rows() == toy_pairs(20)


def test_aligned_files_that_differ_after_their_language_are_all_read(toy_pairs, tmp_path):
    pairs = toy_pairs(20)
    for ending, rows in (("old", pairs[:10]), ("v2", pairs[10:15]), ("ab", pairs[15:])):
        for code, lines in zip(PAIR, zip(*rows, strict=True), strict=True):
            (tmp_path / f"data.{code}_{ending}").write_text("\n".join(lines))
    assert sorted(sources.read([tmp_path], PAIR, Source(path=".")).select("first", "second").rows()) == sorted(pairs)
