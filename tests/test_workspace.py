import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.record import Event, Record
from tulkki.store import Store
from tulkki.workspace import Workspace


class Note(Event, frozen=True):
    kind = "note"
    text: str


def test_a_steps_key_follows_a_files_contents_and_not_its_place(tmp_path):
    store, first = Store(tmp_path / "store"), tmp_path / "first"
    first.write_text("one")
    folder = store.folder("step", 1, {"file": first})
    assert store.folder("step", 1, {"file": shutil.copy(first, tmp_path / "second")}) == folder
    assert store.folder("step", 2, {"file": first}) != folder
    first.write_text("two")
    assert store.folder("step", 1, {"file": first}) != folder


def test_a_failed_step_publishes_nothing_and_keeps_its_scratch_space(tmp_path):
    def fail(job):
        (job.out / "half").touch()
        (job.scratch / "progress").touch()
        raise OSError

    store = Store(tmp_path)
    with pytest.raises(OSError):
        store.ensure("step", 1, {}, fail)
    assert not store.folder("step", 1, {}).exists()
    folder = store.ensure("step", 1, {}, lambda job: (job.scratch / "progress").rename(job.out / "resumed"))
    assert [path.name for path in folder.iterdir()] == ["resumed"]


def test_a_step_that_many_want_at_once_is_made_once(tmp_path):
    made = []
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: Store(tmp_path).ensure("step", 1, {}, made.append), range(32)))
    assert len(made) == len(folders) == 1


def test_a_record_that_was_cut_short_loses_only_the_unfinished_line(tmp_path):
    record = Record(tmp_path / "record.jsonl")
    record.append(Note(text="yksi\u2028\n"))
    with record.path.open("ab") as file:
        file.write(b'{"kind": "no')
    assert len(record.read(Note)) == 1
    record.append(Note(text="kaksi"))
    assert [note.text for note in record.read(Note)] == ["yksi\u2028\n", "kaksi"]


def test_an_edit_keeps_comments_and_an_invalid_one_changes_nothing(workspace):
    path = workspace.corpora / "FI-en.yml"
    path.write_text("\ufeff# Ours\r\nsources:\r\n  - path: a.tsv  # from Aino\r\n")
    with workspace.editing(Pair("en", "fi")) as document:
        document["sources"].append({"path": "b.tsv"})
    saved = path.read_text()
    assert all(part in saved for part in ("# Ours", "# from Aino", "b.tsv"))
    with pytest.raises(UserError), workspace.editing(Pair("en", "fi")) as document:
        document["sauces"] = []
    assert path.read_text() == saved


def test_an_edit_shows_at_once_in_the_same_process(workspace):
    path = workspace.corpora / "en-fi.yaml"
    assert not workspace.pairs()
    for name in "ab":
        path.write_text(f"sources: [{{path: {name}.tsv}}]")
        os.utime(path, (0, 0))
        assert workspace.pair_file(Pair("en", "fi")).sources[0].label == f"{name}.tsv"


@pytest.mark.parametrize("line", ["{}", "[1]", '{"kind": "note", "te', "\0\0"])
def test_a_damaged_line_of_a_record_is_named(tmp_path, line):
    (tmp_path / "record.jsonl").write_text(f'{{"text":"yksi","kind":"note"}}\n{line}\n')
    with pytest.raises(UserError, match="line 2 is damaged"):
        Record(tmp_path / "record.jsonl").read(Note)


def test_a_newer_workspace_is_refused(workspace):
    (workspace.root / "tulkki.yaml").write_text("format: 99\nnovelty: true\n")
    with pytest.raises(UserError, match="Upgrade Tulkki"):
        Workspace(workspace.root)


@pytest.mark.parametrize("text", ["as-en", "asm-eng", "AS-EN", "as_IN-en_GB", "asm_Beng-eng_Latn", "as-IN-en-GB"])
def test_languages_are_known_in_any_usual_spelling(text):
    assert Direction.parse(text) == Direction("as", "en")
    assert Pair.parse(text) == Pair("en", "as")
