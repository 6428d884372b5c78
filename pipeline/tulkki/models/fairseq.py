"""Runs the plug-in in a child process, and installs fairseq for it at first use."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryFile

from tulkki.errors import UserError
from tulkki.progress import say
from tulkki.store import Job, Store

VERSION = "0.12.2"
SHA256 = "34f1b18426bf3844714534162f065ab733e049597476daa35fffb4d06a92b524"
TUNING = {
    # glibc would hand each large tensor back to the kernel, and fault it in again at the next step.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "4096",
}


def environment() -> dict[str, str]:
    """The environment in which a child process can import fairseq."""
    with suppress(metadata.PackageNotFoundError):
        if metadata.version("fairseq") == VERSION:
            return dict(os.environ)
    store = Store(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tulkki"))
    folder = store.ensure("fairseq", 1, {"sha256": SHA256, "python": sysconfig.get_config_var("SOABI")}, _install)
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def _install(job: Job) -> None:
    """pip cannot resolve what fairseq pins, so the official source archive goes in alone, to a private folder."""
    if not shutil.which(os.environ.get("CXX", "c++").split()[0]):
        raise UserError("Installing fairseq needs a C++ compiler. Install g++ (on a Mac: xcode-select --install).")
    say(f"Installing fairseq {VERSION}. This happens once, and takes about half a minute.")
    requirement = job.scratch / "fairseq.txt"
    requirement.write_text(f"fairseq=={VERSION} --hash=sha256:{SHA256}\n")
    options = ["--no-deps", "--no-binary=fairseq", "--require-hashes", f"-r{requirement}", f"--target={job.out}"]
    done = subprocess.run([sys.executable, "-m", "pip", "install", *options], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"pip could not install fairseq {VERSION}:\n{done.stderr[-1500:].strip()}")


@contextmanager
def running(program: str, *arguments: Path, job: Job | None = None) -> Iterator[subprocess.Popen[str]]:
    """One of the plug-in's programs, with pipes for stdin and stdout. It shares the job's lock, and ends with us."""
    opener = (job.scratch / "fairseq.log").open if job else TemporaryFile
    with (
        opener("w+", errors="replace") as log,
        subprocess.Popen(
            # -P keeps the working folder, and so a user's files, off the module path.
            [sys.executable, "-P", "-m", f"tulkki_fairseq.{program}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=TUNING | environment(),
            pass_fds=[job.lock] if job else [],
        ) as process,
    ):
        try:
            yield process
        except EOFError:
            pass  # its status and its log say why
        except BaseException:
            process.kill()
            raise
        if process.communicate() and process.returncode:
            log.seek(0)
            last = [line for line in log.read().splitlines() if line.strip()][-1:]
            cause = "it was killed, perhaps for want of memory" if process.returncode < 0 else "".join(last)
            raise UserError(f"fairseq could not {program} the model: {cause}" + (f"\nSee {log.name}" if job else ""))
