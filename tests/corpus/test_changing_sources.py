"""Sources as they change over a project's life: newer editions, folders that fill up, files that are joined."""

import pytest

from tulkki.corpus import adding, sources, versions
from tulkki.corpus.build import build
from tulkki.languages import Pair
from tulkki.settings.sources import Source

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
