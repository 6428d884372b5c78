"""Outside systems' outputs, which are kept and then scored like any other."""

from pathlib import Path

from tulkki.corpus import versions
from tulkki.corpus.sources import read_lines
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.leaderboard.events import Submission, write_output
from tulkki.leaderboard.texts import read_test
from tulkki.models.runs import in_use
from tulkki.settings.base import Name, Settings, check, suggestion
from tulkki.settings.systems import BASELINE
from tulkki.workspace import Workspace


class _Named(Settings, frozen=True):
    name: Name


def check_name(name: str) -> None:
    check(_Named, {"name": name})


def choose_test(known: list[str], given: str | None, direction: Direction) -> str:
    """The test set that was named, or the only one."""
    if not known:
        raise UserError(f"{direction} has no test set. Add one with `tulkki add {direction.pair} FILE --test NAME`.")
    if given is None and len(known) > 1:
        raise UserError(f"{direction} has several test sets. Name one with --test: {', '.join(known)}.")
    if given is not None and given not in known:
        raise UserError(f"{direction} has no test set named {given!r}. {suggestion(given, known)}")
    return given or known[0]


def read_submission(
    workspace: Workspace, direction: Direction, path: Path, name: str, encoding: str | None
) -> list[str]:
    """An output's lines. This finds the mistakes that need no corpus, before a build makes the user wait."""
    check_name(name)
    ours = {system.name for system in workspace.pair_file(direction.pair).systems if system.direction == direction}
    if name in {BASELINE, *ours, *in_use(workspace, direction)}:
        raise UserError(f"{direction} already has a system of its own named {name}. Choose another --name.")
    return read_lines(path, direction.target, encoding)


def submit(
    workspace: Workspace,
    direction: Direction,
    test: str | None,
    name: str,
    lines: list[str],
    place: object = "The output",
) -> None:
    """Keeps an output for scoring. It replaces an earlier one of that name, whose score stays in the history."""
    corpus = versions.current(workspace, direction.pair)
    test = choose_test(list(corpus.tests) if corpus else [], test, direction)
    assert corpus is not None
    texts = read_test(workspace, corpus, direction, test)
    if len(lines) != len(texts.sources):
        raise UserError(
            f"{place} has {len(lines):,} lines and the test set {test} has {len(texts.sources):,}. Give one line for "
            f"each row of `tulkki show {direction} test --name {test}`; nothing was scored."
        )
    folder = workspace.kept.ensure("outputs", 1, {"lines": lines}, lambda job: write_output(job.out, lines))
    workspace.record(direction.pair).append(
        Submission(direction=direction, test=test, system=name, sources=texts.sources_id, outputs=folder.name)
    )
