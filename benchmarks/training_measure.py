"""Times a command as a whole process, and watches the memory of all its processes together."""

import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    output: str
    log: str
    seconds: float
    megabytes: float


def measure(command: Sequence[object], variables: Mapping[str, str], folder: Path, stdin: str = "") -> Measured:
    peak, ended = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.5):
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in psutil.Process().children(recursive=True)))

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    done = subprocess.run([*map(str, command)], input=stdin, env=variables, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    ended.set()
    if done.returncode:
        sys.exit(done.stderr)
    return Measured(done.stdout, done.stderr, seconds, peak / 1e6)
