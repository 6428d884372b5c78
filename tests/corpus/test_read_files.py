"""Aligned files, compression, archives and folders."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from compression import zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus import sources
from tulkki.corpus.readers import files
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings import sources as settings

EN, FI = "The boat is here.\nIt is cold.\n", "Vene on täällä.\nOn kylmä.\n"
TSV = "The boat is here.\tVene on täällä.\nIt is cold.\tOn kylmä.\n"
PAIRS = [("The boat is here.", "Vene on täällä."), ("It is cold.", "On kylmä.")]


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in contents]


def read(paths, **keys):
    source = settings.Source(path=[path.name for path in paths], **keys)
    return sources.read(paths, Pair("en", "fi"), source, assume_order=False).select("first", "second").rows()


def zipped(contents):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(contents):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in contents.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return out.getvalue()


@pytest.mark.parametrize("character", "\r\u2028\u2029\x85\x0c\x0b\x1c\t")
def test_only_lf_and_crlf_end_a_line(tmp_path, character):
    assert read(write(tmp_path, {"a.en": EN.replace("boat ", f"boat{character}"), "a.fi": FI})) == PAIRS


def test_files_of_different_lengths_are_refused_with_both_counts(tmp_path):
    with pytest.raises(UserError, match=r"a\.fi has 4,210 lines and a\.en has 4,212"):
        read(write(tmp_path, {"a.fi": "Kyllä\n" * 4210, "a.en": "Yes\n" * 4212}))


def test_a_missing_final_newline_is_no_difference(tmp_path):
    assert read(write(tmp_path, {"a.en": EN.rstrip(), "a.fi": FI.replace("\n", "\r\n")})) == PAIRS


def test_blank_lines_after_the_other_files_end_are_no_difference(tmp_path):
    assert read(write(tmp_path, {"a.en": EN, "a.fi": f"{FI}\n  \n"})) == PAIRS
    with pytest.raises(UserError, match=r"a\.en has 2 lines and a\.fi has 3"):
        read(write(tmp_path, {"a.en": EN, "a.fi": f"\n{FI}"}))


def test_files_with_no_lf_at_all_are_not_read_as_one_long_pair(tmp_path):
    assert read(write(tmp_path, {"a.en": EN.replace("\n", "\r"), "a.fi": FI.replace("\n", "\r")})) == PAIRS


def test_an_empty_line_keeps_the_rest_aligned(tmp_path):
    paths = write(tmp_path, {"a.en": f"\nLost\n{EN}", "a.fi": f"\n\n{FI}"})
    assert read(paths) == [("", ""), ("Lost", ""), *PAIRS]


@pytest.mark.parametrize(
    "names",
    [
        ("a.en-fi.fi", "a.en-fi.en"),
        ("fin_Latn.dev", "eng_Latn.dev"),
        ("Finnish.txt", "English.txt"),
        ("fi/train.txt", "en/train.txt"),
        ("a.en-fi.src", "a.en-fi.trg"),
        ("one.txt", "two.txt"),
    ],
)
def test_files_in_the_other_order_give_the_same_corpus(tmp_path, names):
    assert read(write(tmp_path, dict(zip(names, (FI, EN), strict=True)))) == PAIRS


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"a.en": FI * 5, "a.fi": EN * 5}, "labelled English looks like Finnish"),
        ({"a.en": EN, "a.de": FI}, r"a\.de is named as German"),
        ({"a.tsv": TSV, "b.tsv": TSV}, "Add them one at a time"),
        ({"a.txt": "Oulu\n", "b.txt": "Uleåborg\n"}, "cannot tell which is English"),
    ],
)
def test_two_files_that_may_not_be_the_pair_are_refused(tmp_path, contents, message):
    with pytest.raises(UserError, match=message):
        read(write(tmp_path, contents))


def test_columns_overrule_the_names_of_files(tmp_path):
    assert read(write(tmp_path, {"a.en": FI, "a.de": EN}), columns=["fi", "en"]) == PAIRS


LINES = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\n\0\ufeff"), max_size=12)


@given(st.lists(st.tuples(LINES, LINES), min_size=1, max_size=10))
def test_any_text_stays_aligned_and_on_one_line(tmp_path_factory, rows):
    sides = ["".join(f"{n}:{row[side]}.\n" for n, row in enumerate(rows)) for side in (0, 1)]
    found = read(write(tmp_path_factory.mktemp("a"), {"a.en": sides[0], "a.fi": sides[1]}), columns=["en", "fi"])
    assert [[int(cell.partition(":")[0]) for cell in row] for row in found] == [[n, n] for n in range(len(rows))]
    assert all(len(cell.splitlines()) == 1 and "\t" not in cell for row in found for cell in row)


def as_the_zstd_command(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: True})


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, as_the_zstd_command])
def test_compressed_files_are_read_whatever_their_name_and_refused_when_cut(tmp_path, compress):
    content = compress(TSV.encode())
    assert read(write(tmp_path, {"a.tsv": content})) == PAIRS
    for damaged in (content[:-12], content[:14] + bytes(len(content) - 14)):
        with pytest.raises(UserError, match=r"a\.tsv is damaged or cut short"):
            read(write(tmp_path, {"a.tsv": damaged}))


def test_a_zip_made_again_on_a_mac_reads_as_the_original(tmp_path):
    original = {
        "Tales.en-fi.en": EN,
        "Tales.en-fi.fi": FI,
        "README": "a\tb\n",
        "Tales.en-fi.xml": "<?xml ?><cesAlign/>",
    }
    again = {f"tales/{name}": content for name, content in original.items()}
    again |= {f"__MACOSX/tales/._{name}": b"\0\5\x16\7" for name in original}
    again |= {"tales/.DS_Store": b"\0\0\0\1Bud1", "tales/._Tales.en-fi.fi": b"\0\5\x16\7"}
    assert (
        read(write(tmp_path, {"a.zip": zipped(original)})) == read(write(tmp_path, {"b.zip": zipped(again)})) == PAIRS
    )


def test_members_choose_one_split_of_an_archive(tmp_path):
    contents = {
        "./set/dev/eng_Latn.dev": "Yes\n",
        "./set/dev/fin_Latn.dev": "Kyllä\n",
        "./set/dev/est_Latn.dev": "Jah\n",
    }
    contents |= {"./set/devtest/eng_Latn.devtest": EN, "./set/devtest/fin_Latn.devtest": FI}
    paths = write(tmp_path, {"set.tar.gz": tarred(contents)})
    assert read(paths) == [("Yes", "Kyllä"), *PAIRS]
    assert read(paths, members=["fin_Latn.devtest", "eng_Latn.devtest"]) == read(paths, members="devtest/*") == PAIRS
    with pytest.raises(UserError, match=r"no member 'fin\.test'. It has set/dev/eng_Latn\.dev"):
        read(paths, members="fin.test")


def test_a_folder_gives_the_pairs_files_and_tells_of_one_without_a_partner(tmp_path, capsys):
    write(tmp_path, {"a.en": EN, "a.fi": FI, "sub/b.tsv": TSV, "c.zip": zipped({"c.txt": TSV}), "lone.fi": FI})
    write(tmp_path, {"en-sv.tsv": "The end\tSlut\n", "README.txt": TSV, ".git/d.tsv": TSV, "logo.png": b"\x89PNG\0"})
    frame = sources.read([tmp_path], Pair("en", "fi"), settings.Source(path="."))
    assert frame["origin"].to_list()[::2] == ["a.en:1", "c.zip/c.txt:1", "sub/b.tsv:1"]
    assert "passed over lone.fi" in capsys.readouterr().err


def test_a_broken_file_stops_its_folder_and_the_message_says_how_to_leave_it_out(tmp_path):
    write(tmp_path, {"a.tsv": TSV, "b.tmx": "<tmx>"})
    with pytest.raises(UserError, match=r"b\.tmx is not valid XML.*`members`"):
        read([tmp_path])
    assert read([tmp_path], members="*.tsv") == PAIRS


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_writes_nothing_whatever_its_members_are_called(tmp_path, pack):
    paths = write(tmp_path, {"in/a.bin": pack({"../a.en": EN, "/a.fi": FI})})
    assert read(paths) == PAIRS
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "in", *paths]


@pytest.mark.parametrize(
    "content", [gzip.compress(TSV.encode() * 999), zipped({"a.tsv": TSV * 999}), tarred({"a.tsv": TSV * 999})], ids=len
)
def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch, content):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 30_000)
    with pytest.raises(UserError, match="unpacks to over"):
        read(write(tmp_path, {"big": content}))


def test_a_zip_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"a\.zip is damaged or cut short"):
        read(write(tmp_path, {"a.zip": zipped({"a.tsv": TSV})[:-30]}))


def test_further_references_stand_beside_the_first_and_must_be_as_long(tmp_path):
    paths = write(tmp_path, {"a.tsv": TSV, "b.fi": "Vene on tässä.\nKylmä on.\n", "c.fi": "Tässä vene.\nPaleltaa.\n"})
    test = settings.TestSet(path="a.tsv", references={"fin": ["b.fi", "c.fi"]})
    frame = sources.read(paths, Pair("en", "fi"), test)
    assert frame["more_second"].to_list() == [["Vene on tässä.", "Tässä vene."], ["Kylmä on.", "Paleltaa."]]
    paths[2].write_text("Tässä vene.\n")
    with pytest.raises(UserError, match=r"a\.tsv has 2 lines and c\.fi has 1"):
        sources.read(paths, Pair("en", "fi"), test)


def test_a_systems_output_keeps_its_empty_lines(tmp_path):
    (path,) = write(tmp_path, {"out.gz": gzip.compress('\n"Yksi\u2028kaksi\r\n\n'.encode())})
    assert sources.read_lines(path, "fi") == ["", '"Yksi kaksi', ""]
