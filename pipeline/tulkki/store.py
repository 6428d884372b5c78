"""A content-addressed store: each step works in scratch space under a lock, and publishes a folder by rename."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tulkki.progress import say


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of the files in a folder."""
    if path.is_dir():
        return fingerprint({str(file.relative_to(path)): digest(file) for file in path.rglob("*") if file.is_file()})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: object) -> str:
    """The SHA-256 of JSON data, in which a Path stands for its contents, never for its place."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=digest).encode()).hexdigest()


@contextmanager
def locked(path: Path, waiting: str = "") -> Iterator[int]:
    """Holds a lock that ends with the process. A child that is handed the descriptor holds it too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                say(waiting)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which takes the place of `path` in one step once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


@dataclass(frozen=True)
class Job:
    """Where a step works. `out` is published; `scratch` outlives a kill, so that long work can resume."""

    out: Path
    scratch: Path
    lock: int


@dataclass(frozen=True)
class Store:
    root: Path

    def folder(self, step: str, version: int, inputs: Mapping[str, object]) -> Path:
        """Where a step's result is, or will be. `inputs` holds its settings, and a Path for each file that it reads."""
        return self.root / f"{step}-{fingerprint([step, version, inputs])[:16]}"

    def ensure(self, step: str, version: int, inputs: Mapping[str, object], make: Callable[[Job], object]) -> Path:
        """The step's folder, made first if it is missing. Two processes that want it at once make it once."""
        folder = self.folder(step, version, inputs)
        if folder.exists():
            return folder
        work = self.root / ".work" / folder.name
        with locked(work.with_suffix(".lock"), f"Waiting for another process that is making the same {step}.") as lock:
            if not folder.exists():
                job = Job(work / "out", work / "scratch", lock)
                shutil.rmtree(job.out, ignore_errors=True)
                job.out.mkdir(parents=True)
                job.scratch.mkdir(exist_ok=True)
                make(job)
                for file in job.out.rglob("*"):
                    if file.is_file():
                        _flush(file)
                job.out.rename(folder)
                shutil.rmtree(work)
        return folder
