"""Freeing the disk of what nothing names. It waits for no job, and leaves alone whatever a running one may use."""

import re
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from tulkki.errors import UserError
from tulkki.leaderboard.events import Score
from tulkki.models.runs import Promotion, Run
from tulkki.plan.activity import VERBS, if_free, locks
from tulkki.progress import say
from tulkki.record import Record
from tulkki.workspace import Workspace

# The steps whose folders are made and used under each kind of lock. The folders of other steps are never removed.
STEPS = {
    "corpus": ("corpus", "languages", "cleaned", "sample"),
    "score": ("identifier",),
    "train": ("model", "dataset", "vectors", "translations"),
}
DAY = 86_400
CHECKPOINT_DAYS = 7
LOG_DAYS = 30


def collect(workspace: Workspace, keep: int | None = None) -> int:
    """Returns the bytes freed. With `keep`, each system keeps only so many of the models that it does not use."""
    # A folder leaves by rename, so that no job finds half of it, and no lock is held for the slow part.
    trash = {store: store.root / ".trash" for store in (workspace.cache, workspace.kept)}
    with workspace.lock("gc", "Waiting for another `tulkki gc`."):
        freed = sum(map(_remove, trash.values()))
        for folder in _unused(workspace, keep):
            into = trash[workspace.kept if folder.is_relative_to(workspace.kept.root) else workspace.cache]
            into.mkdir(exist_ok=True)
            folder.rename(into / f"{folder.parent.name}-{folder.name}")
        logs = (workspace.root / "airflow" / "logs").glob("*/*")
        return freed + sum(map(_remove, [*trash.values(), *(each for each in logs if _days(each) > LOG_DAYS)]))


def _unused(workspace: Workspace, keep: int | None) -> Iterator[Path]:
    """Each is yielded while the locks that guard it are held."""
    for kind, steps in STEPS.items():
        with ExitStack() as stack:
            guards = _guards(workspace, kind)
            free = all(stack.enter_context(if_free(lock)) for lock in guards)
            stores = (workspace.cache.root, workspace.kept.root)
            folders = [folder for root in stores for step in steps for folder in root.glob(f"{step}-*")]
            named = _named(workspace) - (_superseded(workspace, keep) if keep is not None else set())
            # A job for a new pair or system brings a lock of its own.
            if free and guards == _guards(workspace, kind):
                yield from (folder for folder in folders if folder.name not in named)
            else:
                say(f"Something is {VERBS[kind]}, so the files of that step are left for the next time.")
    for store in (workspace.cache, workspace.kept):
        for lock in store.root.glob(".work/*.lock"):
            with if_free(lock) as free:
                if free and (work := lock.with_suffix("")).is_dir() and _days(work) > CHECKPOINT_DAYS:
                    yield work
    yield from _old_downloads(workspace)


def _guards(workspace: Workspace, kind: str) -> list[Path]:
    return [lock for name, lock in locks(workspace).items() if name.startswith(f"{kind}-")]


def _records(workspace: Workspace) -> list[Path]:
    """Also those of pairs whose YAML is gone."""
    return list((workspace.root / "record").glob("*.jsonl"))


def _named(workspace: Workspace) -> set[str]:
    """Any folder's name in any field, so that an event of a kind that is not known here protects its files too."""
    names = (re.findall(rb"[a-z]+-[0-9a-f]{16}", path.read_bytes()) for path in _records(workspace))
    return {name.decode() for found in names for name in found}


def _superseded(workspace: Workspace, keep: int) -> set[str]:
    """Two systems can share a model, so it stays if either needs it."""
    members: dict[str, list[str]] = {}
    needed: set[str | None] = set()
    for record in map(Record, _records(workspace)):
        used = {(each.direction, each.system): each.model for each in record.read(Promotion)}
        shown = {(each.direction, each.system): each.model for each in record.read(Score)}
        others = defaultdict(list)
        for run in reversed(record.read(Run)):
            # A pivot or an ensemble translates with its members' files.
            members[run.model] = [] if run.trained else list(run.uses.values())
            if used.get((run.direction, run.system)) != run.model:
                others[run.direction, run.system].append(run.model)
        needed.update(used.values(), shown.values(), *(list(dict.fromkeys(each))[:keep] for each in others.values()))
    while more := {member for model in needed for member in members.get(model or "", [])} - needed:
        needed |= more
    return set(members) - needed


def _old_downloads(workspace: Workspace) -> Iterator[Path]:
    from tulkki.corpus import fetch, sources
    from tulkki.corpus.learning import GLOTLID_URL

    named = (
        {fetch.place(workspace, GLOTLID_URL, "model").parent} if workspace.settings.cleaning.language_model else set()
    )
    try:
        for pair in workspace.pairs():
            for source in workspace.pair_file(pair).all_sources:
                named.update(path.parent for path in sources.local(workspace, pair, source) or [])
    except UserError as error:
        say(f"Downloads are left alone, since a file that may name them cannot be read. {error}")
        return
    for name, lock in locks(workspace).items():
        folder = workspace.cache.root / "downloads" / name.removeprefix("download-")
        with if_free(lock) as free:
            # `add` downloads a source before the YAML names it.
            if free and folder.is_dir() and folder not in named and _days(folder) > 1:
                yield folder


def _days(path: Path) -> float:
    """Since anything in it was written."""
    with suppress(FileNotFoundError):
        return (time.time() - max(each.lstat().st_mtime for each in (path, *path.rglob("*")))) / DAY
    return 0


def _remove(folder: Path) -> int:
    if not folder.is_dir() or folder.is_symlink():
        return 0
    size = sum(each.lstat().st_size for each in folder.rglob("*") if each.is_file())
    shutil.rmtree(folder)
    return size
