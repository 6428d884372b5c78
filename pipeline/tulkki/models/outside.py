"""An outside system: a command that reads lines on stdin and writes as many on stdout."""

import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import psutil
import webencodings

from tulkki.errors import UserError
from tulkki.settings.systems import System

MINUTES = 30  # for one call
MOST_GROWTH, MOST_EXTRA = 100, 1 << 26  # what it may write, by what it read and in bytes more


def translate(system: System, folder: Path, lines: Iterable[str], chunk: int) -> Iterator[str]:
    lines = iter(lines)
    while batch := list(islice(lines, chunk)):
        # Many scripts drop empty lines, and take other breaks for the end of one.
        texts = [" ".join(line.split()) for line in batch]
        try:
            outputs = iter(_call(system.command, folder, system.minutes or MINUTES, [text for text in texts if text]))
        except UserError as error:
            # Its arguments can hold a key, and failures are shown on pages and sent to notifiers.
            raise UserError(f"The command of {system.id} {error}") from error
        yield from (next(outputs) if text else "" for text in texts)


def _call(command: Sequence[str], folder: Path, minutes: float, texts: list[str]) -> list[str]:
    if not texts:
        return []
    # Files rather than pipes: a process that it leaves behind could hold a pipe open for ever.
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        most = MOST_GROWTH * stdin.write("".join(f"{text}\n" for text in texts).encode()) + MOST_EXTRA
        stdin.seek(0)
        try:
            process = psutil.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder)
        except (OSError, ValueError) as error:
            raise UserError(f"cannot be started: {getattr(error, 'strerror', error)}.") from error
        status = _wait(process, minutes, most, [stdout, stderr])
        stdout.seek(0)
        stderr.seek(max(0, stderr.tell() - 300))
        written, last = stdout.read(), stderr.read().decode(errors="replace").strip().splitlines()[-1:]
    if status:
        raise UserError(f"failed with status {status}." + "".join(f" It said: {line}" for line in last))
    try:
        text, _ = webencodings.decode(written, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise UserError(f"wrote something other than UTF-8, at byte {error.start}.") from error
    outputs = text.removesuffix("\n").split("\n") if text else []
    if len(outputs) != len(texts):
        raise UserError(f"wrote {len(outputs):,} lines for {len(texts):,}. It must write one for each, and no other.")
    return [" ".join(output.split()) for output in outputs]


def _wait(process: psutil.Popen, minutes: float, most: int, outputs: list[IO[bytes]]) -> int:
    deadline = time.monotonic() + minutes * 60
    try:
        while True:
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                return int(process.wait(0.2))
            if time.monotonic() > deadline:
                raise UserError(f"did not end in {minutes:g} min, and was stopped. Its system's `minutes` allows more.")
            if sum(each.tell() for each in outputs) > most:
                raise UserError("wrote far more than any translation of its input, and was stopped.")
    except BaseException:
        with suppress(psutil.NoSuchProcess):
            for each in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()
        raise
