import pytest

from tulkki import shipped
from tulkki.corpus import sources
from tulkki.corpus.adding import add, parse_columns
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.settings.base import check, load
from tulkki.settings.files import PairFile

PAIR = Pair("en", "fi")
TSV = "The boat is here.\tVene on täällä.\nIt is cold.\tOn kylmä.\n"


@pytest.fixture
def outside(tmp_path):
    def write(name, content=TSV):
        path = tmp_path / "outside" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return str(path)

    return write


def snapshot(workspace):
    paths = (path for path in workspace.root.rglob("*") if not path.is_relative_to(workspace.cache.root))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_add_shows_what_it_read_and_copies_the_file_in(workspace, tulkki, outside):
    path = outside("notes.tsv", "1\tVene\tPaat\n2\tOvi\tUks\n")
    options = "--columns", "2,3", "--licence", "CC0-1.0", "--weight", "2", "--max-pairs", "50", "--encoding", "utf-8"
    shown = tulkki("add", "fin-est", path, *options).stdout.splitlines()
    assert shown[:3] == ["notes.tsv: 2 pairs, added as training text of et-fi.", "  et  Paat", "  fi  Vene"]
    (source,) = workspace.pair_file(Pair("et", "fi")).sources
    assert (source.path, source.licence, source.weight, source.max_pairs) == ("data/notes.tsv", "CC0-1.0", 2, 50)
    assert (workspace.data / "notes.tsv").read_text().startswith("1\tVene")


@pytest.mark.parametrize(
    ("pair", "message"), [("en-fi", "There is no file or folder nots.tsv."), ("en-xx", "Unknown language 'xx'.")]
)
def test_a_missing_file_or_an_unknown_language_gets_one_line_and_leaves_no_trace(workspace, tulkki, pair, message):
    before = sorted(workspace.root.rglob("*"))
    (line,) = tulkki("add", pair, "nots.tsv", fails=True).stderr.splitlines()
    assert line.startswith(message)
    assert sorted(workspace.root.rglob("*")) == before


def test_adding_the_same_thing_twice_changes_nothing(workspace, outside):
    files = [outside("a.en", "The boat\n"), outside("a.fi", "Vene\n")]
    for role in ({}, {"dev": True}, {"test": "2024"}):
        assert add(workspace, PAIR, files, **role)[0].new
        before = snapshot(workspace)
        assert not add(workspace, PAIR, files[::-1], **role)[0].new
        assert snapshot(workspace) == before


def test_adding_again_sets_new_settings_and_keeps_comments(workspace, outside):
    (workspace.corpora / "fi-en.yaml").write_text("# Our notes\nsources:\ntests:\n")
    add(workspace, PAIR, [outside("a.tsv")], weight=2)
    add(workspace, PAIR, [outside("a.tsv")], licence="MIT")
    assert (workspace.corpora / "fi-en.yaml").read_text() == (
        "# Our notes\nsources:\n  - path: data/a.tsv\n    weight: 2\n    licence: MIT\ntests:\n"
    )


def test_another_file_of_the_same_name_overwrites_nothing(workspace, outside):
    add(workspace, PAIR, [outside("may/notes.tsv")])
    add(workspace, PAIR, [outside("june/notes.tsv", "The door\tOvi\n")])
    assert [source.path for source in workspace.pair_file(PAIR).sources] == ["data/notes.tsv", "data/2/notes.tsv"]
    assert (workspace.data / "notes.tsv").read_text() == TSV


def test_aligned_files_of_one_name_keep_the_folders_that_tell_them_apart(workspace, outside):
    (added,) = add(workspace, PAIR, [outside("fi/a.txt", "Oulu\n"), outside("en/a.txt", "Uleaborg\n")])
    assert added.source.path == ["data/fi/a.txt", "data/en/a.txt"]
    assert added.examples == [{"en": "Uleaborg", "fi": "Oulu"}]


def test_a_folder_and_a_file_in_the_workspace_are_referred_to(workspace, outside, tmp_path):
    outside("a.tsv")
    (workspace.root / "own.tsv").write_text(TSV)
    add(workspace, PAIR, [str(tmp_path / "outside")])
    add(workspace, PAIR, [str(workspace.root / "own.tsv")])
    assert [source.path for source in workspace.pair_file(PAIR).sources] == [str(tmp_path / "outside"), "own.tsv"]
    assert not workspace.data.exists()


@pytest.mark.parametrize("names", [("src.en", "one.fi", "two.fi"), ("source.txt", "one.txt", "two.txt")])
def test_more_than_two_files_make_a_test_set_with_further_references(workspace, outside, names):
    files = list(map(outside, names, ("The boat\n", "Vene\n", "Paatti\n"), strict=True))
    add(workspace, PAIR, files, test="boats", private=True)
    test = workspace.pair_file(PAIR).tests["boats"]
    assert test.private
    frame = sources.read(sources.fetch(workspace, PAIR, test), PAIR, test)
    assert frame.drop("origin").rows() == [("The boat", "Vene", ["Paatti"])]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("One column only\n", {}, "two columns"),
        ("Oulu\tUleåborg\n", {}, "--columns en=1,fi=2"),
        ("en\tfi\nThe end\t\n", {}, "no row with text in both"),
        (TSV, {"dev": True}, "has a dev set already"),
        (TSV, {"test": "news"}, "has a test set named news already"),
        (TSV, {"test": "../news"}, "cannot be a name"),
        (TSV, {"test": "a", "dev": True}, "not both"),
        (TSV, {"test": "a", "max_pairs": 1}, "used whole"),
        (TSV, {"private": True}, "Only a test set"),
        (TSV, {"weight": 0}, "weight: input should be greater than 0"),
        (TSV, {"encoding": "klingon"}, "unknown encoding 'klingon'"),
    ],
)
def test_a_failed_add_leaves_the_workspace_as_it_was(workspace, outside, content, options, message):
    (workspace.corpora / "en-fi.yaml").write_text("dev: {path: dev.tsv}\ntests:\n  news: {path: news.tsv}\n")
    before = snapshot(workspace)
    with pytest.raises(UserError, match=message):
        add(workspace, PAIR, [outside("a.tsv", content)], **options)
    assert snapshot(workspace) == before


@pytest.mark.parametrize(
    ("given", "columns"),
    [
        ("en=3, fi=Teksti", {"en": 3, "fi": "Teksti"}),
        ("2,1", {"fi": 2, "en": 1}),
        ("src,tgt", {"fi": "src", "en": "tgt"}),
        ("id,en,fi", ["id", "en", "fi"]),
    ],
)
def test_columns_follow_the_order_that_the_pair_was_typed_in(given, columns):
    assert parse_columns(given, Direction("fi", "en")) == columns


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("notes.tsv", "needs a key"),
        ("{licence: MIT}", "exactly one of path, url, opus and wheel"),
        ("{path: [a, b, c]}", "one file or two aligned"),
        ("{url: notes.tsv}", "a file under path"),
        ("{wheel: django}", "not a pinned package"),
        ("{wheel: django==5.2.1}", "needs a sha256"),
    ],
)
def test_a_mistake_in_a_source_is_named_with_its_line(workspace, entry, message):
    (workspace.corpora / "en-fi.yaml").write_text(f"sources:\n  - {entry}\n")
    with pytest.raises(UserError, match=f"line 2: .*{message}"):
        workspace.pair_file(PAIR)


def test_a_file_that_has_gone_is_named(workspace, outside):
    (added,) = add(workspace, PAIR, [outside("a.tsv")])
    (workspace.data / "a.tsv").unlink()
    assert sources.local(workspace, PAIR, added.source) is None
    with pytest.raises(UserError, match=r"data/a\.tsv is missing"):
        sources.fetch(workspace, PAIR, added.source)


@pytest.fixture
def examples():
    return {Pair.parse(path.stem): check(PairFile, load(path), path) for path in shipped.CORPORA.glob("*.yaml")}


def test_each_shipped_parent_is_a_shipped_system(examples):
    systems = [system for pair in examples.values() for system in pair.systems]
    parents = {system.parent for system in systems} - {None}
    assert parents == {"en-bn/transformer", "en-et/transformer", "en-tr/transformer"}
    assert parents < {system.id for system in systems}


def test_shipped_corpora_exist_in_opus_and_their_flores_members_hold_the_pair(examples, public_data):
    rows = (line.split("\t") for line in (public_data / "formats" / "opus-index.tsv").read_text().splitlines())
    index = {(name, Pair.parse(f"{a}-{b}")) for name, _, a, b in rows}
    for pair, settings in examples.items():
        assert {(source.opus, pair) for source in settings.sources} <= index
        sets = settings.dev, settings.tests["flores"]
        assert [len(sources.read([public_data / "flores200"], pair, source)) for source in sets] == [997, 1012]
