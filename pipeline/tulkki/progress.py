"""Progress, on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Protocol

LOG_EVERY_SECONDS = 15


class Update(Protocol):
    def __call__(self, done: float, note: str = "") -> None: ...


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


say_once = cache(say)


@contextmanager
def bar(title: str, total: float | None = None) -> Iterator[Update]:
    """Yields a function that takes how much is done. Without a total, the bar only shows that work goes on."""
    if not sys.stderr.isatty():
        yield _logger(title, total)
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as shown:
        task = shown.add_task(title, total=total, note="")
        yield lambda done, note="": shown.update(task, completed=done, note=note)


def _logger(title: str, total: float | None) -> Update:
    last = time.monotonic()

    def update(done: float, note: str = "") -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_EVERY_SECONDS:
            last = time.monotonic()
            say(f"{title}: {f'{done / total:.0%}' if total else f'{done:,.0f}'} {note}".rstrip())

    return update
