"""Child processes that end together, with all that they started."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

GRACE_SECONDS = 10


def python(*arguments: str) -> list[str]:
    # -P keeps the working folder off the module path, where a workspace's `airflow` folder would hide Airflow.
    return [sys.executable, "-P", "-m", *arguments]


def start(command: Sequence[str], variables: dict[str, str], log: Path) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl-C reaches only us, and `stop` still finds its children under it."""
    log.unlink(missing_ok=True)
    with log.open("ab") as file:
        return subprocess.Popen(
            command,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(1, signal.SIGTERM)  # PR_SET_PDEATHSIG, for when we are killed outright


def stop(pids: Iterable[int], grace: float = GRACE_SECONDS) -> None:
    """Airflow waits for its running tasks, and a training takes hours, so every descendant is told too."""
    alive = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            alive.append(psutil.Process(pid))
    for sign, patience in ((signal.SIGTERM, grace), (signal.SIGKILL, 1)):
        for process in alive.copy():
            with suppress(psutil.NoSuchProcess):
                alive += [child for child in process.children(recursive=True) if child not in alive]
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(sign)
        _, alive = psutil.wait_procs(alive, patience)
