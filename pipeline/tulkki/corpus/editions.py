"""Whether a file that is being added is a newer edition of one that the pair lists."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tulkki.corpus import sources, versions
from tulkki.corpus.filters import SIDES
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.progress import say
from tulkki.settings.base import check
from tulkki.settings.sources import Source
from tulkki.store import fingerprint
from tulkki.workspace import Workspace

READING = {"columns", "encoding"}  # the settings that tell how to read one file
MOST = 0.8


@dataclass(frozen=True)
class Edition:
    number: int  # of the old entry, among the pair's sources
    old: Source
    entry: dict[str, Any]  # the new one, with the old settings for reading if they still fit
    frame: pl.DataFrame
    gone: pl.DataFrame  # the old pairs that the new file lacks


def find(
    workspace: Workspace, pair: Pair, entry: dict[str, Any], read: Callable[[Source], pl.DataFrame]
) -> Edition | None:
    """A listed file of the same name, most of whose sentences the new one has too: the file before it was edited."""
    new = check(Source, entry)
    for number, _, old, paths in _listed_files(workspace, pair):
        if old.label != new.label:
            continue
        try:
            before = None if _same_bytes(paths, new) else sources.read(paths, pair, old)
        except UserError:
            continue
        # UTF-8 comes first, since it fails on the wrong bytes, and an old encoding takes any.
        kept = [{"columns"}, READING, set(), {"encoding"}]
        settings = (old.model_dump(include=keys, exclude_none=True) | entry for keys in kept)
        for candidate in {repr(each): each for each in settings}.values():
            with suppress(UserError):
                now = read(check(Source, candidate))
                then = now if before is None else before
                if min(_shares(then, now)) > MOST:
                    return Edition(number, old, candidate, now, then.join(now, SIDES, "anti"))
    return None


def warn_of_overlap(workspace: Workspace, pair: Pair, new: Source, now: pl.DataFrame) -> None:
    """Under another name, or with one language respelled, a file may be an edition or a second translation."""
    size = _size([Path(place) for place in new.places])
    for _, label, old, paths in _listed_files(workspace, pair):
        # Two aligned files are the same source in either order.
        if len(paths) == 2 and _same_bytes(paths[::-1], new):
            continue
        with suppress(UserError):
            if size / 4 < _size(paths) < size * 4 and max(_shares(sources.read(paths, pair, old), now)) > MOST:
                say(f"{new.label} has most of the sentences of {label}, and both will train.")
                say(f"To keep only the new one: tulkki remove {pair} {shlex.quote(label)}")


def _listed_files(workspace: Workspace, pair: Pair) -> Iterator[tuple[int, str, Source, list[Path]]]:
    listed = versions.labelled(workspace.pair_file(pair)) if pair in workspace.pairs() else {}
    for number, (label, source) in enumerate(listed.items()):
        if source.path and (paths := sources.local(workspace, pair, source)):
            yield number, label, source, paths


def _shares(then: pl.DataFrame, now: pl.DataFrame) -> list[float]:
    return [int(then[side].is_in(now[side].implode()).sum()) / len(then) for side in SIDES]


def _same_bytes(paths: list[Path], new: Source) -> bool:
    return fingerprint(paths) == fingerprint([Path(place) for place in new.places])


def _size(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())
