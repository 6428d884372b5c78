"""Files as people save them, and as no one should."""

import csv
import gzip
import io
import json
import random
import zipfile
from contextlib import suppress

import openpyxl
import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus import adding, clean, corrections, heldout, sources
from tulkki.corpus.language_model import LanguageModel
from tulkki.corpus.readers import catalogs
from tulkki.corpus.spelling import Rules, unify
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings.base import check, load
from tulkki.settings.files import PairFile
from tulkki.settings.sources import Monolingual, Source

PAIR = Pair("en", "fi")
PAIRS = [
    ('She said "wait" and left.', 'Hän sanoi "odota" ja lähti.'),
    ('"Yes, we have bread."', '"Kyllä, meillä on leipää."'),
    ("The boat is on the shore; go.", "Vene on rannassa; mene."),
]
ENGLISH, FINNISH = map(list, zip(*PAIRS, strict=True))


def saved(rows, separator="\t", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows(rows)
    return out.getvalue()


def plain(rows, end="\n"):
    return "".join("\t".join(row) + end for row in rows)


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def read(path, language=None, **settings):
    source = Monolingual(path=path.name, language=language) if language else Source(path=path.name, **settings)
    return sources.read([path], PAIR, source, assume_order=False).drop("origin").rows()


@pytest.mark.parametrize(
    "content",
    [
        plain(PAIRS),
        plain(PAIRS, "\r"),
        plain(PAIRS, "\t\r\n"),
        saved(PAIRS),
        saved(PAIRS).encode("utf-16"),
        saved(PAIRS, quoting=csv.QUOTE_ALL),
        saved([("Finnish", "English"), ("", ""), *zip(FINNISH, ENGLISH, strict=True)]),
    ],
)
def test_a_carved_set_is_the_same_however_it_is_saved_again(file, content):
    assert heldout.read_carved(file("a.tsv", content), PAIR).rows() == PAIRS


CELL = st.lists(st.sampled_from(["Hei", "no,", '"Stop,"', '"x', 'y"', '"Go."', "5;"]), min_size=1, max_size=3).map(
    " ".join
)


@given(st.lists(st.tuples(CELL, CELL), max_size=5))
def test_a_carved_set_is_read_as_it_was_written(tmp_path_factory, rows):
    rows, path = [*rows, ("Well, yes.", "No, kyllä."), ("No.", "Ei.")], tmp_path_factory.getbasetemp() / "carved.tsv"
    for content in (plain(rows), saved(rows)):
        path.write_text(content, encoding="utf-8", newline="")
        assert heldout.read_carved(path, PAIR).rows() == rows


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        {"fi": FINNISH, "en": ENGLISH},
        {"en": dict(enumerate(ENGLISH)), "fi": dict(enumerate(FINNISH))},
        {"columns": ["fi", "en"], "index": [0, 1, 2], "data": [pair[::-1] for pair in PAIRS]},
        {number: {"en": first, "fi": second} for number, (first, second) in enumerate(PAIRS)},
    ],
)
def test_json_is_read_in_each_of_the_ways_that_a_table_is_written(file, document, indent):
    assert read(file("a.json", json.dumps(document, indent=indent))) == PAIRS


def test_json_columns_of_different_lengths_are_refused(file):
    with pytest.raises(UserError, match="en has 3, fi has 2"):
        read(file("a.json", json.dumps({"en": ENGLISH, "fi": FINNISH[:2]})))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(FINNISH)),
        ("a.csv", saved([["text"], *zip(FINNISH)], ",")),
        ("a.txt", "".join(f"\t{line}\n" for line in FINNISH[:2]) + FINNISH[2]),
    ],
)
def test_a_single_column_is_not_cut_at_its_marks(file, name, content):
    assert [line.strip() for (line,) in read(file(name, content), "fi")] == FINNISH


def test_sheets_of_one_workbook_are_sources_of_their_own(workspace, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for name, rows in {"Train": PAIRS[:2], "2024": PAIRS[2:]}.items():
        sheet = book.create_sheet(name)
        for row in (PAIR, *rows):
            sheet.append(row)
    book.save(path)
    added = [adding.add(workspace, PAIR, [str(path)], sheets=[name])[0] for name in ("train", "2024")]
    assert [(each.source.label, each.pairs) for each in added] == [("book.xlsx (train)", 2), ("book.xlsx (2024)", 1)]
    assert len(workspace.pair_file(PAIR).sources) == 2
    with pytest.raises(UserError, match="has no sheet 'rain'"):
        read(path, sheets="rain")


def test_rows_with_nothing_under_them_are_no_titles(file):
    assert read(file("a.tsv", "Boat\t\nShore\t\n"), columns=["en", "fi"]) == [("Boat", ""), ("Shore", "")]


def test_a_file_that_is_added_again_is_read_once(workspace, file, monkeypatch):
    path, reads, real = file("a.tsv", plain(PAIRS)), [], sources.read
    adding.add(workspace, PAIR, [str(path)])
    monkeypatch.setattr(sources, "read", lambda *given, **options: reads.append(1) or real(*given, **options))
    adding.add(workspace, PAIR, [str(path)], licence="MIT")
    assert len(reads) == 1


def test_corrections_may_have_a_title_and_name_their_languages(file):
    rows = [("Checked in May",), (), ("Action", "English", "Suomi", "New Finnish"), ("Mend", *PAIRS[0], "Odota.")]
    (found,) = corrections.read(file("a.csv", saved(rows, ";")), PAIR, [Rules(), Rules()])
    assert (found.old, found.new, found.place) == (PAIRS[0], (ENGLISH[0], "Odota."), "a.csv, row 4")


def test_a_spelling_rule_finds_its_letter_in_any_unicode_form():
    rules = check(Rules, {"replace": [{"find": "s\u0327", "write": "ș"}, {"find": "\u09df", "write": "y"}]})
    assert unify(["\u015f \u09df"], rules) == ["ș y"]


def xliff(source, target="Yksi"):
    unit = f"<trans-unit><source>{source}</source><target>{target}</target></trans-unit>"
    return f'<xliff><file source-language="en" target-language="fi">{unit}</file></xliff>'


@pytest.mark.parametrize(
    "code",
    [
        *('<x ctype="lb"/>', '<ph type="lb">\\line</ph>', '<ph subType="xlf:lb"/>', "<ph>&lt;br/></ph>"),
        *('<cp hex="000B"/>', '<x equiv-text=" "/>', "<ph>\\tab </ph>", "<ph>&amp;nbsp;</ph>"),
    ],
)
def test_a_code_for_a_line_break_parts_words(file, code):
    assert read(file("a.xlf", xliff(f"One{code}two"))) == [("One two", "Yksi")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sources: [{path: a, licence: 2024-13-01}]", "Put it in quotation marks"),
        ("sources:\n\t- path: a", "line 2 .* plain spaces"),
        ("sources:\n  - path:\xa0a", "line 2: a no-break space"),
        ("sources: [{url: 'http://[a'}]", "line 1"),
        ('sources: [{path: "a\\0"}]', "cannot be the name of a file"),
        pytest.param("- " * 600, "cannot read", id="deep"),
        ("dev: {path: a, tags: formal}", "tags go on a training source"),
    ],
)
def test_yaml_that_cannot_be_used_gets_a_message(file, content, message):
    with pytest.raises(UserError, match=message):
        check(PairFile, load(file("a.yaml", content)), "a.yaml")


def test_a_name_that_starts_with_a_tilde_is_a_file(workspace):
    (workspace.root / "~notes.tsv").write_text(plain(PAIRS))
    assert sources.local(workspace, PAIR, Source(path="~notes.tsv")) == [workspace.root / "~notes.tsv"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xlf", xliff("_File", "a" * 500_000)),
        ("a.xlf", xliff("\nThe" + " " * 500_000 + "end")),
        ("a.tsv", f"en\tfi\n{'1 a ' * 20_000}7\t{'1 b ' * 20_000}8\n"),
    ],
    ids=range(3),
)
def test_a_huge_line_gets_a_verdict(file, name, content):
    """A pattern that backtracks would take hours on these."""
    rows = sources.read([file(name, content)], PAIR, Source(path=name))
    assert len(clean.prepare(rows, PAIR, [Rules(), Rules()], [])) == 1


def test_a_huge_run_of_digits_open_tags_or_columns_is_refused(file):
    with pytest.raises(UserError, match="cannot tell which two"):
        read(file("a.tsv", f"The dog\tKoira\t{'1' * 500_000} x\n"))
    with pytest.raises(UserError):
        sources.read_lines(file("a.sgm", "<refset>" + "<seg><doc " * 50_000), "en")
    with pytest.raises(UserError):
        read(file("a.tsv", "a\t" * 400_000 + "\n" + plain(PAIRS) * 100))


def test_xliff_2_parts_words_where_a_codes_original_is_a_break(file):
    data = '<originalData><data id="a">&lt;br/></data><data id="b">&lt;img/></data></originalData>'
    segment = '<segment><source>One<ph dataRef="a"/>tw<ph dataRef="b"/>o</source><target>Yksi kaksi</target></segment>'
    content = f'<xliff srcLang="en" trgLang="fi"><file><unit>{data}{segment}</unit></file></xliff>'
    assert read(file("a.xlf", content)) == [("One two", "Yksi kaksi")]


@pytest.mark.parametrize(
    ("marks", "kept"),
    [
        ('state="needs-review-translation" state-qualifier="fuzzy-match"', False),
        ('equiv-trans="no"', False),
        ('state="translated" state-qualifier="fuzzy-match"', True),
        ('state="needs-review-translation"', True),
    ],
)
def test_an_xliff_target_counts_only_if_it_translates_its_source(file, marks, kept):
    marked = f"<trans-unit><source>Two</source><target {marks}>Kaksi</target></trans-unit></file>"
    assert read(file("a.xlf", xliff("One").replace("</file>", marked))) == [("One", "Yksi"), *[("Two", "Kaksi")] * kept]


def test_of_a_tmx_units_variants_of_one_language_the_same_filled_one_counts(file):
    def unit(*variants):
        return "<tu>" + "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in variants) + "</tu>"

    british, american, finnish = ("en-GB", "Colour"), ("en-US", "Color"), ("fi-FI", "Väri")
    units = unit(british, american, finnish) + unit(american, british, ("fi", ""), finnish)
    assert read(file("a.tmx", f"<tmx><body>{units}</body></tmx>")) == [("Colour", "Väri")] * 2


def test_an_opus_archive_with_a_region_in_lower_case_and_scores_is_read_without_a_notice(file, capsys):
    with zipfile.ZipFile(path := file("en-fi_fi.txt.zip", ""), "w") as archive:
        for suffix, lines in (("en_gb", ENGLISH), ("fi_se", FINNISH), ("scores", ["1.2"] * 3)):
            archive.writestr(f"TED.en_gb-fi_se.{suffix}", "\n".join(lines))
    assert read(path) == PAIRS
    assert capsys.readouterr().err == ""


def test_a_language_model_that_is_cut_short_is_refused(desk, invented, file):
    built = desk().give(invented(60)).build()
    whole = (built.workspace.kept.root / built.corpus.language_model / "model.bin").read_bytes()
    for size in (50, 92, 100, 150, len(whole) // 2):
        with pytest.raises(UserError, match="cut short"):
            LanguageModel(file("model.bin", whole[:size]))


def test_a_catalog_past_the_limit_is_refused_before_it_is_parsed(file, monkeypatch):
    monkeypatch.setattr(catalogs, "MAX_BYTES", 2**20)
    path = file("fi.po.gz", gzip.compress(b'msgid "Open"\nmsgstr "Avaa"\n\n' * 40_000))
    with pytest.raises(UserError, match="over 1 MB, which is the limit"):
        sources.read([path], PAIR, Source(path=path.name))


def test_corrections_count_on_every_sheet_of_a_workbook_and_notes_are_passed_over(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Checked in May"])
    for name, pair in zip(("Aino", "Eero"), PAIRS, strict=False):
        sheet = book.create_sheet(name)
        sheet.append(["Action", "English", "Finnish"])
        sheet.append(["drop", *pair])
    book.save(path := tmp_path / "marks.xlsx")
    found = corrections.read(path, PAIR, [Rules(), Rules()])
    assert [each.place for each in found] == ["marks.xlsx[Aino], row 2", "marks.xlsx[Eero], row 2"]


def zipped():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, lines in {"a.en": ENGLISH, "a.fi": FINNISH}.items():
            archive.writestr(zipfile.ZipInfo(name), "\n".join(lines))
    return out.getvalue()


PO = 'msgid ""\nmsgstr "Plural-Forms: plural=n/2"\n\nmsgid "_F"\nmsgid_plural "Files"\nmsgstr[0] "a"\nmsgstr[1] "b"\n'
SOUND = {
    "a.tsv": plain([PAIR, *PAIRS]),
    "a.csv": "sep=;\n" + saved([PAIR, *PAIRS], ";"),
    "a.json": json.dumps({"en": dict(enumerate(ENGLISH)), "fi": dict(enumerate(FINNISH))}),
    "a.jsonl": json.dumps({"translation": dict(zip(PAIR, PAIRS[0], strict=True))}),
    "a.xlf": xliff("One<x/>"),
    "a.xml": '<dataset><doc><src lang="en"><seg>A</seg></src><ref lang="fi"><seg>B</seg></ref></doc></dataset>',
    "fi.po": PO,
    "fi.mo": polib.pofile(PO).to_binary(),
    "a.zip": zipped(),
    "a.tsv.gz": gzip.compress(plain(PAIRS).encode(), mtime=0),
    "a.yaml": "sources:\n  - {path: a, columns: {en: 1, fi: b}, tags: [a]}\ntests:\n  a: {url: 'http://a/b'}\n",
}
DIRT = [*(bytes([each]) for each in b'"\t\n\r,;\\[]{}<>&:0*!\0\xff'), b"null", b"\\ud800", b"/0", b"\xff\xff\xff\x7f"]


@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_file_is_read_or_refused_with_a_message(file, name):
    chance, sound = random.Random(0), file(name, SOUND[name]).read_bytes()
    for _ in range(60):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            start, dirt = chance.randrange(len(data) + 1), chance.choice(DIRT)
            data[start : start + chance.choice([0, len(dirt), len(dirt), 20])] = dirt
        path = file(name, bytes(data))
        with suppress(UserError):
            check(PairFile, load(path)) if name == "a.yaml" else read(path, chance.choice([None, "fi"]))
