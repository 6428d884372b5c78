import csv
import io
import json
import zipfile

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus import sources
from tulkki.corpus.readers import table, text
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings.sources import Source

PAIRS = [
    ("The boat is on the shore.", "Vene on rannassa."),
    ("Yes, we have bread; no, we have no butter at all.", "Kyllä, meillä on leipää; ei, voita ei ole yhtään."),
    ('She said "wait" and left.', 'Hän sanoi "odota" ja lähti.'),
    ("Thanks!", "Kiitos!"),
    ("Where does the road to the old mill begin?", "Mistä vanhalle myllylle vievä tie alkaa?"),
    ("It is cold.", "On kylmä."),
]


def delimited(rows, separator="\t", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows(rows)
    return out.getvalue()


def plain(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def read_path(path, pair="en-fi", **settings):
    return sources.read([path], Pair.parse(pair), Source(path=path.name, **settings), assume_order=False)


def texts(frame):
    return frame.select("first", "second").rows()


@pytest.fixture
def read(tmp_path):
    def read(content, name="notes.tsv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return texts(read_path(tmp_path / name, **settings))

    return read


@pytest.mark.parametrize(
    "rows",
    [
        [('"Stop, he said.', '"Seis, hän sanoi.'), *PAIRS],
        [('"Stop, he said.', "Seis, hän sanoi."), ('And then he left."', "Ja sitten hän lähti.")],
        [('"Is it far?" "No, not at all."', '"Onko se kaukana?""Ei ollenkaan."'), *PAIRS],
        [('"Stop it', 'Lopeta"'), ("The end.", "Loppu.")],
        [('"The end."', '"Loppu."'), ("The boat is here.", "Vene on täällä."), ("It is cold.", "On kylmä.")],
    ],
)
def test_a_quote_in_plain_tsv_is_text_and_merges_no_rows(read, rows):
    assert read(plain(rows)) == rows


@pytest.mark.parametrize("separator", "\t,;|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("name", ["notes.csv", "notes.txt"])
def test_cells_as_a_spreadsheet_saves_them_are_read(read, separator, quoting, name):
    assert read(delimited(PAIRS, separator, quoting=quoting), name) == PAIRS


def test_a_quoted_cell_with_a_line_break_stays_one_pair(read):
    rows = [("The first line\nand the second", "Eka rivi\nja toka"), PAIRS[0]]
    assert read(delimited(rows)) == [("The first line and the second", "Eka rivi ja toka"), PAIRS[0]]


def test_excels_quotes_around_cells_with_commas_go(read):
    assert read('"Yes, thank you."\t"Kyllä, kiitos."\nThe end\tLoppu\n')[0] == ("Yes, thank you.", "Kyllä, kiitos.")


def test_a_spreadsheets_row_in_a_plain_file_is_unquoted(read):
    assert read(plain([('"Stop it', '"Seis')]) + delimited(PAIRS[2:3])) == [('"Stop it', '"Seis'), PAIRS[2]]


def test_a_row_with_a_stray_tab_is_named(read, capsys):
    assert read(plain([*PAIRS, ("It is", "late.", "On myöhä.")]))[:-1] == PAIRS
    assert "notes.tsv, row 7: cells after the first 2 are left out" in capsys.readouterr().err


SWAPPED = [(b, a) for a, b in PAIRS]
NUMBERED = [(number, *pair) for number, pair in enumerate(PAIRS, 1)]


@pytest.mark.parametrize(
    "rows",
    [
        SWAPPED,
        [("English", "Finnish"), *PAIRS],
        [("suomi", "englanti"), *SWAPPED],
        [("FI", "en-GB"), *SWAPPED],
        [("sentence_fin_Latn", "sentence_eng_Latn"), *SWAPPED],
        [("Finnish (Finland)", "English text"), *SWAPPED],
        [("source", "target"), *SWAPPED],
        [("English", "Translation"), *PAIRS],
        [("Field notes, spring",), (), ("Made by", "the team"), ("English", "Finnish"), *PAIRS],
        [("Field notes", ""), ("", ""), *PAIRS],
        [*PAIRS[:2], (), ("", ""), *PAIRS[2:], ()],
        [("en", "fi"), *PAIRS[:2], ("en", "fi"), *PAIRS[2:]],
        NUMBERED,
        [("fin", "eng", *row) for row in SWAPPED],
        [(f"s-{number}", b, f"t-{number}", a) for number, a, b in NUMBERED],
        [("id", "English", "Notes", "Finnish"), *((n, a, f"ask about the {n} words", b) for n, a, b in NUMBERED)],
        [(a, b, "check this with her" if n == 2 else "") for n, a, b in NUMBERED],
        [(a, b, f"Given by speaker {n} of the north") for n, a, b in NUMBERED],
        [("Swedish", "English", "Finnish"), *((f"Rad nummer {n}", a, b) for n, a, b in NUMBERED)],
        [("sourceLang", "targetLang", "sourceString", "targetString"), *(("fi_FI", "en", *row) for row in SWAPPED)],
    ],
)
@pytest.mark.parametrize("separator", "\t;")
def test_an_untidy_table_gives_the_same_corpus_as_a_clean_one(read, rows, separator):
    assert read(delimited(rows, separator), "notes.csv") == PAIRS


@pytest.mark.parametrize(
    ("pair", "row"),
    [
        ("en-as", ("mango", "আম")),
        ("en-uz", ("Window", "Дераза")),
        ("as-fi", ("আম", "mango")),
        ("en-uz", ("Where is the station?", "Bekat qayerda?")),
    ],
)
def test_one_row_can_be_enough_to_tell_the_columns(read, pair, row):
    assert read(plain([row[::-1]]), pair=pair) == [row]


def test_columns_that_cannot_be_told_get_a_message_with_the_choice(read):
    with pytest.raises(UserError, match=r"notes\.tsv.*--columns et=1,fi=2 or --columns et=2,fi=1"):
        read("Vene on rannassa.\tPaat on rannas.\n", pair="et-fi")


def test_a_build_takes_such_columns_in_the_pairs_order_and_says_so(tmp_path, capsys):
    (tmp_path / "a.tsv").write_text("Paat\tVene\n")
    assert texts(sources.read([tmp_path / "a.tsv"], Pair("et", "fi"), Source(path="a.tsv"))) == [("Paat", "Vene")]
    assert "takes et to come first" in capsys.readouterr().err


@pytest.mark.parametrize("columns", [{"et": 3, "fi": 2}, {"et": "B", "Finnish": "a"}, ["id", "fi", "et"]])
def test_columns_are_named_by_number_by_heading_or_in_turn(read, columns):
    assert read("n\tA\tB\n1\tVene\tPaat\n", pair="et-fi", columns=columns)[-1] == ("Paat", "Vene")


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (plain([(a, b, f"{b} då") for a, b in PAIRS]), {}, r"text in columns 1 \(.*\), 2 .*, 3 .*--columns"),
        (plain([("English", "Estonian"), *PAIRS]), {}, "column for 'Estonian'"),
        (plain([("English", "Finnish"), *SWAPPED * 2]), {}, "labelled English looks like Finnish"),
        (plain([pair[:1] for pair in PAIRS]), {}, "does not have two columns"),
        (plain([("id", "English"), *(row[:2] for row in NUMBERED)]), {}, "does not have two columns"),
        (plain(PAIRS), {"columns": {"en": 1, "fi": 4}}, "no column 4. It has 2"),
        (plain(PAIRS), {"columns": {"en": 1, "fi": 1}}, "one column to both"),
        (plain(PAIRS), {"columns": {"en": 1, "sv": 2}}, "does not say which is Finnish"),
        ("en,fi\nThe end,Loppu\nYes, thanks,Kiitos\n", {"name": "a.csv"}, r"a\.csv, row 3 has more than"),
        ('en,fi\n"The end,Loppu\nYes,Kyllä\n', {"name": "a.csv"}, r"a\.csv, line 2: a quotation mark"),
        ('{"en": "Yes", "fi": "Kyllä"}\n{"en": "No",\n', {"name": "a.jsonl"}, "line 2 is not valid JSON"),
        ('{"en": "Yes \\ud83d", "fi": "Kyllä"}\n', {"name": "a.jsonl"}, "line 1 has half"),
        ('{"en": "Yes", "sv": "Ja"}\n', {"name": "a.jsonl"}, "column for 'sv'"),
        ("", {}, "no translated en-fi pairs"),
        ("%PDF-1.7\n", {"name": "a.pdf"}, "is a PDF file"),
        ("not a workbook", {"name": "a.xlsx"}, "cannot be opened as a spreadsheet"),
        ("PAR1\x15 and no more", {"name": "a.parquet"}, "damaged or cut short"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(read, content, settings, message):
    with pytest.raises(UserError, match=message):
        read(content, **settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_byte_order_marks_and_line_ends_change_nothing(read, encoding, end):
    assert read(delimited([("en", "fi"), *PAIRS], lineterminator=end).encode(encoding), "notes.txt") == PAIRS


def test_bytes_that_do_not_decode_are_refused_with_the_place_and_the_setting(read):
    content = plain(PAIRS).encode("cp1252")
    with pytest.raises(UserError, match=r"notes\.tsv, line 2: byte 0xE4 is not UTF-8.*`encoding`"):
        read(content)
    assert read(content, encoding="latin-1") == PAIRS


def test_utf16_without_its_mark_is_refused_until_it_is_named(read):
    content = "The end\tLoppu\n".encode("utf-16-le")
    with pytest.raises(UserError, match="utf-16le"):
        read(content)
    assert read(content, encoding="utf_16_le") == [("The end", "Loppu")]


def test_blocks_may_end_inside_a_character_or_a_line_end(read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 3)
    assert read(delimited(PAIRS)) == PAIRS


def test_a_line_or_a_cell_over_the_limit_is_refused(read):
    long = "a" * (text.MAX_CHARACTERS + 1)
    with pytest.raises(UserError, match="line 2 has over 1,000,000 characters"):
        read(plain([PAIRS[0], (long, "b")]))
    with pytest.raises(UserError, match="row 1 has over 1,000,000 characters"):
        read(json.dumps([{"en": long, "fi": "b"}]), "a.json")


def test_origins_are_the_files_own_row_numbers_and_an_empty_side_stays(tmp_path):
    (tmp_path / "notes.tsv").write_text("Notes\nen\tfi\nThe end\tLoppu\n\nOnly this\n")
    assert read_path(tmp_path / "notes.tsv").rows() == [
        ("The end", "Loppu", "notes.tsv:3"),
        ("Only this", "", "notes.tsv:5"),
    ]


def test_every_visible_sheet_of_pairs_is_read_with_numbers_as_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in"])
    for name, rows in {"May": [(), (None, "fi", "en"), (None, 1918, 1918)], "June": PAIRS, "Old": PAIRS}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "book.xlsx")
    frame = read_path(tmp_path / "book.xlsx")
    assert texts(frame) == [("1918", "1918"), *PAIRS]
    assert frame["origin"].to_list()[:2] == ["book.xlsx[May]:3", "book.xlsx[June]:1"]


def test_ods_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(a)}{cell.format(b)}</table:table-row>" for a, b in PAIRS)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = f'<office:spreadsheet><table:table table:name="A">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>",
        )
    assert texts(read_path(tmp_path / "book.ods")) == PAIRS


FLAT = [{"id": number, "fi": b, "en": a} for number, a, b in NUMBERED]
NESTED = [{"id": str(number), "translation": {"en": a, "fi": b}} for number, a, b in NUMBERED]
ROLES = [{"src": b, "tgt": a, "tags": ["x"]} for a, b in PAIRS]


@pytest.mark.parametrize("records", [FLAT, NESTED, ROLES])
def test_json_and_parquet_are_read_flat_or_nested(read, tmp_path, records):
    assert read("".join(json.dumps(record) + "\n" for record in records), "a.jsonl") == PAIRS
    assert read(json.dumps(records, indent=2), "a.json") == PAIRS
    assert read(json.dumps({"data": records}), "a.json") == PAIRS
    pl.DataFrame(records).write_parquet(tmp_path / "a.parquet")
    assert texts(read_path(tmp_path / "a.parquet")) == PAIRS


def test_raw_rows_keep_their_places_and_their_cells(tmp_path):
    (tmp_path / "sheet.csv").write_text('item;verdict\n\n1;"two\nlines"\n')
    assert table.grids(tmp_path / "sheet.csv") == {"sheet.csv": [["item", "verdict"], [], ["1", "two\nlines"]]}


CELLS = st.text('ab ",;|\tä\n', min_size=1, max_size=8).map(lambda cell: f"a{cell}z")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from("\t,;"))
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    path.write_text(delimited([("en", "fi"), *rows], separator))
    assert texts(read_path(path)) == [tuple(c.replace("\n", " ").replace("\t", " ") for c in row) for row in rows]


QUOTED_CELLS = st.text('ab ",', min_size=1, max_size=6).filter(str.strip)


@given(st.lists(st.tuples(QUOTED_CELLS, QUOTED_CELLS), min_size=1, max_size=8))
def test_no_quotes_in_plain_tsv_lose_a_row(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("tsv") / "a.tsv"
    path.write_text(plain([("en", "fi"), *((f"{a}x", f"y{b}") for a, b in rows)]))
    assert len(read_path(path)) == len(rows)
