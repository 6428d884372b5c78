"""Scoring: translates each test set with each system that has no score on it yet, and records the result."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tulkki.corpus import spelling, versions
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.leaderboard.events import (
    Measures,
    OffTarget,
    Origin,
    Score,
    Submission,
    not_withdrawn,
    read_output,
    write_output,
)
from tulkki.leaderboard.texts import Texts, read_test, spelling_id
from tulkki.models.runs import Promotion, Run, usable
from tulkki.models.seen import seen_rows
from tulkki.progress import bar
from tulkki.settings.systems import BASELINE
from tulkki.store import Job
from tulkki.workspace import Workspace

if TYPE_CHECKING:
    from tulkki.leaderboard.metrics import Scorer

# Raise it when the same output would get other measures. Every kept output is then scored again.
VERSION = 1


def entered(workspace: Workspace) -> list[Direction]:
    """The directions that have a trained or a submitted system."""
    records = [workspace.record(pair) for pair in workspace.pairs()]
    trained = {each.direction for record in records for each in record.read(Promotion)}
    return sorted(trained | {each.direction for record in records for each in not_withdrawn(record, Submission)})


def scoring_lock(workspace: Workspace, direction: Direction) -> AbstractContextManager[int]:
    return workspace.lock(f"score-{direction}", f"Waiting for another process that is scoring {direction}.")


def score_direction(workspace: Workspace, direction: Direction) -> None:
    """Scores the baseline, each submission and each model in use, on every test set of the current corpus.

    A model that cannot be used does not hold up the others: its error is raised after they are scored.
    """
    failures: dict[str, str] = {}
    with scoring_lock(workspace, direction):
        corpus = versions.current(workspace, direction.pair)
        if corpus is None:
            return
        record = workspace.record(direction.pair)
        scores = {
            (each.test, each.system): each for each in not_withdrawn(record, Score) if each.direction == direction
        }
        submissions = {
            (each.test, each.system): each for each in not_withdrawn(record, Submission) if each.direction == direction
        }
        runs = usable(workspace, direction)
        for name, info in corpus.tests.items():
            if not info.sentences:
                continue
            test = _Test(workspace, corpus, direction, name)
            entrants: dict[str, Run | Submission | None] = {BASELINE: None}
            entrants |= {each.system: each for each in submissions.values() if each.test == name}
            entrants |= runs
            due = {system: each for system, each in entrants.items() if test.is_due(each, scores.get((name, system)))}
            if due:
                with bar(f"Scoring {direction} on {name}", len(due)) as update:
                    for done, (system, entrant) in enumerate(due.items()):
                        update(done, system)
                        try:
                            record.append(test.score(system, entrant))
                        except UserError as error:
                            failures[system] = f"{direction}/{system} is not scored. {error}"
    if failures:
        raise UserError("\n".join(failures.values()))


@dataclass
class _Test:
    """One test set in one direction. Its text and its scorer are loaded only if something is due."""

    workspace: Workspace
    corpus: versions.Corpus
    direction: Direction
    name: str

    @property
    def digest(self) -> str:
        return self.corpus.tests[self.name].digest

    @cached_property
    def rules(self) -> dict[str, spelling.Rules]:
        return {language: spelling.rules(self.workspace, language) for language in self.direction}

    @cached_property
    def method(self) -> str:
        return f"{VERSION}-{spelling_id(self.rules[self.direction.target])}"

    @cached_property
    def texts(self) -> Texts:
        return read_test(self.workspace, self.corpus, self.direction, self.name)

    @cached_property
    def scorer(self) -> Scorer:
        from tulkki.leaderboard.metrics import Scorer

        return Scorer(self.texts.references, self.direction.target, self.rules[self.direction.target])

    def is_due(self, entrant: Run | Submission | None, last: Score | None) -> bool:
        same = last and (last.test_digest, last.method) == (self.digest, self.method) and last.has_files(self.workspace)
        current = last if same else None
        if isinstance(entrant, Submission):
            scored = current is not None and current.outputs == entrant.outputs
            return not scored and entrant.sources == self.texts.sources_id
        if current is None or current.model != (entrant and entrant.model):
            return True
        return bool(entrant and entrant.zero_shot and not current.off_target)

    def score(self, system: str, entrant: Run | Submission | None) -> Score:
        from tulkki.leaderboard.measure import measure

        kept = self.workspace.kept
        run = entrant if isinstance(entrant, Run) else None
        model = run.model if run else None
        origin: Origin = "trained" if run else "submitted" if entrant else "baseline"
        if isinstance(entrant, Submission):
            outputs = kept.root / entrant.outputs
            if not outputs.is_dir():
                raise UserError("Its output is missing from record/files. Submit it again, or withdraw it.")
        else:
            inputs = {"direction": str(self.direction), "model": model, "sources": self.texts.sources_id}
            outputs = kept.ensure("outputs", 1, inputs, lambda job: write_output(job.out, self._translate(run)))

        def make(job: Job) -> None:
            found = measure(self.scorer, self.texts.sources, read_output(outputs), self._seen(run), job.out)
            (job.out / "measures.json").write_text(found.model_dump_json(), encoding="utf-8")

        key = {"direction": str(self.direction), "outputs": outputs.name, "test": self.digest, "method": self.method}
        statistics = kept.ensure("statistics", VERSION, key, make)
        return Score(
            direction=self.direction,
            test=self.name,
            test_digest=self.digest,
            system=system,
            origin=origin,
            corpus=run.corpus if run else self.corpus.version,
            **(run.model_dump(include={"model", "recipe", "parent", "seed"}) if run else {}),
            method=self.method,
            outputs=outputs.name,
            statistics=statistics.name,
            measures=Measures.model_validate_json((statistics / "measures.json").read_bytes()),
            off_target=self._off_target(run, read_output(outputs)) if run and run.zero_shot else None,
        )

    def _off_target(self, run: Run, outputs: list[str]) -> OffTarget:
        from tulkki.leaderboard.off_target import off_target

        return off_target(self.workspace, run, [each[0] for each in self.texts.references], outputs)

    def _translate(self, run: Run | None) -> list[str]:
        if run is None:
            return self.texts.sources
        from tulkki.models.serving import translations

        lines = list(translations(self.workspace, run, self.texts.sources))
        if len(lines) != len(self.texts.sources):
            raise RuntimeError(f"{run.system} gave {len(lines)} lines for {len(self.texts.sources)} sentences")
        return lines

    def _seen(self, run: Run | None) -> NDArray[np.bool_]:
        if run is None:
            return np.zeros(len(self.texts.sources), bool)
        sides = ([[source] for source in self.texts.sources], self.texts.references)
        return seen_rows(run.folder(self.workspace), dict(zip(self.direction, sides, strict=True)), self.rules)
