"""What is running in a workspace, which its locks tell, and what has failed in Airflow."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import ClassVar

from tulkki.record import Event, Record
from tulkki.workspace import Workspace

# By the first word of a lock's name.
VERBS = {"corpus": "building", "train": "training", "score": "scoring", "publish": "publishing the leaderboard"}


class Failure(Event, frozen=True):
    kind: ClassVar[str] = "failure"
    job: str
    cause: str


def failure_log(workspace: Workspace) -> Record:
    return Record(workspace.root / "record" / "failures.jsonl")


def recent_failures(workspace: Workspace) -> list[Failure]:
    since = datetime.now(UTC) - timedelta(days=1)
    return [failure for failure in failure_log(workspace).read(Failure) if failure.time > since]


def locks(workspace: Workspace) -> dict[str, Path]:
    """Each lock that a job has ever taken, by name."""
    folder = workspace.locks
    return {str(path.relative_to(folder)): path for path in sorted(folder.rglob("*")) if path.is_file()}


@contextmanager
def if_free(lock: Path) -> Iterator[bool]:
    """Keeps jobs from taking a lock, and yields True; or yields False, where one has it. It never waits."""
    with lock.open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free


def running(workspace: Workspace) -> Iterator[str]:
    for name, lock in locks(workspace).items():
        kind, _, subject = name.partition("-")
        with if_free(lock) as free:
            busy = kind in VERBS and not free
        if busy:
            yield f"{VERBS[kind]} {subject}".rstrip()
