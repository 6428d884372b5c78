"""Outside systems' outputs, which are kept and then scored like any other."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tulkki.corpus import versions
from tulkki.corpus.sources import read_lines
from tulkki.corpus.text import tokenised
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.leaderboard.events import Submission, Withdrawal, not_withdrawn, write_output
from tulkki.leaderboard.scores import scoring_lock
from tulkki.leaderboard.texts import read_test
from tulkki.models.runs import in_use
from tulkki.progress import say
from tulkki.settings.base import check_name, suggestion
from tulkki.settings.systems import BASELINE
from tulkki.workspace import Workspace


def choose_test(known: list[str], given: str | None, direction: Direction) -> str:
    """The test set that was named, or the only one."""
    if not known:
        raise UserError(f"{direction} has no test set. Add one with `tulkki add {direction.pair} FILE --test NAME`.")
    if given is None and len(known) > 1:
        raise UserError(f"{direction} has several test sets. Name one with --test: {', '.join(known)}.")
    if given is not None and given not in known:
        raise UserError(f"{direction} has no test set named {given!r}. {suggestion(given, known)}")
    return given or known[0]


@dataclass(frozen=True)
class Output:
    system: str
    lines: list[str]
    place: object = "The output"  # what a message calls it


def read_outputs(
    workspace: Workspace, direction: Direction, paths: list[Path], name: str | None, encoding: str | None
) -> list[Output]:
    """This finds the mistakes that need no corpus, before a build makes the user wait."""
    if name is not None and len(paths) > 1:
        raise UserError("--name names one system. Leave it out, and each system takes its file's name.")
    ours = {system.name for system in workspace.pair_file(direction.pair).systems if system.direction == direction}
    ours |= {BASELINE, *in_use(workspace, direction)}
    outputs: dict[str, Output] = {}
    for path in paths:
        system, lines = path.stem if name is None else name, read_lines(path, direction.target, encoding)
        check_name(system, f"{path} needs a --name" if name is None else "")
        if system in ours:
            raise UserError(f"{direction} already has a system of its own named {system}. Choose another --name.")
        if system in outputs:
            raise UserError(f"{outputs[system].place} and {path} would both be {system}. Submit each with a --name.")
        outputs[system] = Output(system, lines, path)
    return list(outputs.values())


def submit(workspace: Workspace, direction: Direction, test: str | None, outputs: list[Output]) -> None:
    """Keeps all of the outputs for scoring, or none. Each replaces an earlier one of its name."""
    corpus = versions.current(workspace, direction.pair)
    test = choose_test(list(corpus.tests) if corpus else [], test, direction)
    assert corpus is not None
    texts = read_test(workspace, corpus, direction, test)
    count = len(texts.sources)
    for output in outputs:
        # Blank lines may follow the last translation. If that one is blank too, a line may be missing further up.
        written = max((number for number, line in enumerate(output.lines, 1) if line.strip()), default=0)
        if count not in (len(output.lines), written):
            raise UserError(
                f"{output.place} has {len(output.lines):,} lines and the test set {test} has {count:,}. "
                f"Give one line for each row of `tulkki show {direction} test --name {test}`; nothing was scored."
            )
    for output in outputs:
        if _in_pieces(output.lines) and not _in_pieces([each[0] for each in texts.references]):
            say(f"{output.place} looks tokenised, which lowers its scores. Detokenise it, and submit it again.")
        if _has_sources(output.lines, texts.sources):
            say(f"{output.place} has the source in its lines too, which lowers its scores. Submit only translations.")
        folder = _keep(workspace, output.lines[:count])
        workspace.record(direction.pair).append(
            Submission(direction=direction, test=test, system=output.system, sources=texts.sources_id, outputs=folder)
        )


def withdraw(workspace: Workspace, direction: Direction, name: str, test: str | None) -> list[str]:
    """Takes a submission off one test set, or off all, and returns their names. The record keeps its scores."""
    record = workspace.record(direction.pair)
    with scoring_lock(workspace, direction):
        submitted = [each for each in not_withdrawn(record, Submission) if each.direction == direction]
        tests = sorted({each.test for each in submitted if each.system == name})
        if not tests:
            known = sorted({each.system for each in submitted})
            hint = suggestion(name, known) if known else "Only output from `tulkki submit` can be withdrawn."
            raise UserError(f"{direction} has no submission named {name!r}. {hint}")
        if test is not None and test not in tests:
            raise UserError(f"{name} was not submitted on {test!r}. {suggestion(test, tests)}")
        tests = tests if test is None else [test]
        for each in tests:
            record.append(Withdrawal(direction=direction, test=each, system=name))
    return tests


def _in_pieces(lines: list[str]) -> bool:
    """Whether Moses's tokens, or the marks of BPE or SentencePiece, are left in the text."""
    return tokenised(pl.Series(lines)) or sum("@@ " in line or "▁" in line for line in lines) > len(lines) / 10


def _has_sources(lines: list[str], sources: list[str]) -> bool:
    """Whether it is a table of sources and translations."""
    beside = sum(source in line and len(line) > 1.3 * len(source) for line, source in zip(lines, sources, strict=False))
    return beside > len(sources) / 2


def _keep(workspace: Workspace, lines: list[str]) -> str:
    return workspace.kept.ensure("outputs", 1, {"lines": lines}, lambda job: write_output(job.out, lines)).name
