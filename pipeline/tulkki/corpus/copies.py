"""Files from outside the workspace: Tulkki reads its own copies, and notices when an original is edited."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import ClassVar

from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.progress import say
from tulkki.record import Event, Record
from tulkki.store import replacing
from tulkki.workspace import Workspace


class Copied(Event, frozen=True):
    kind: ClassVar[str] = "copied"
    original: str
    place: str  # the copy, as the YAML names it


def _log(workspace: Workspace, pair: Pair) -> Record:
    """Not in the YAML, which is shared, because these paths hold only on this machine."""
    return Record(workspace.root / "record" / "originals" / f"{pair}.jsonl")


def copy_in(workspace: Workspace, paths: list[Path], undo: ExitStack) -> dict[Path, Path]:
    """Copies to data/, or to data/2/ and so on where a name is taken: a name can tell the format and the language."""
    # en/train.txt and fi/train.txt need their folders to tell them apart.
    alike = len({path.name for path in paths}) < len(paths)
    names = {path: path.relative_to(os.path.commonpath(paths)) if alike else Path(path.name) for path in paths}
    for number in count(1):
        folder = workspace.data / (str(number) if number > 1 else "")
        copies = {path: folder / name for path, name in names.items()}
        if all(not copy.exists() or filecmp.cmp(path, copy, shallow=False) for path, copy in copies.items()):
            break
    for path, copy in copies.items():
        for parent in reversed(copy.parents):
            if not parent.exists():
                parent.mkdir()
                undo.callback(parent.rmdir)
        if not copy.exists():
            undo.callback(copy.unlink, missing_ok=True)
            with replacing(copy) as draft:
                shutil.copyfile(path, draft)
            say(f"Tulkki reads its own copy, {copy.relative_to(workspace.root)}. After editing yours, copy it there.")
    return copies


def _last(workspace: Workspace, pair: Pair) -> dict[str, Copied]:
    return {each.original: each for each in _log(workspace, pair).read(Copied)}


def remember(workspace: Workspace, pair: Pair, copies: dict[Path, Path]) -> None:
    known = {(each.original, each.place) for each in _last(workspace, pair).values()}
    for original, copy in copies.items():
        event = Copied(original=str(original), place=str(copy.relative_to(workspace.root)))
        if (event.original, event.place) not in known:
            _log(workspace, pair).append(event)


def edited(workspace: Workspace, pair: Pair) -> Iterator[str]:
    """A notice for each original that has changed since it was last added."""
    with suppress(UserError):
        for each in _last(workspace, pair).values():
            original, copy = Path(each.original), workspace.root / each.place
            with suppress(OSError):
                # An unpacked file keeps an old time of modification. An edit to the copy alone is no news.
                touched = max((found := original.stat()).st_mtime, found.st_ctime) > each.time.timestamp()
                if touched and _is_read(workspace, pair, each.place) and not filecmp.cmp(original, copy, shallow=False):
                    yield f"{original} has been edited, but Tulkki reads {each.place}. Copy yours over that."


def _is_read(workspace: Workspace, pair: Pair, place: str) -> bool:
    settings = workspace.pair_file(pair)
    references = (path for test in settings.tests.values() for _, path in test.reference_files)
    return place in {*references, *(path for source in settings.all_sources for path in source.places)}
