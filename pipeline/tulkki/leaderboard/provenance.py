"""Where a row's model came from: its ancestors, the systems that translate for it, and the text that it read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from tulkki.corpus.versions import Corpus
from tulkki.languages import Direction
from tulkki.models.runs import Run
from tulkki.settings.systems import is_folder, parts
from tulkki.workspace import Workspace


@dataclass(frozen=True)
class Relative:
    name: str  # such as en-bn/transformer
    run: Run | None  # None for a model from outside the workspace


class Provenance:
    """Follows runs across pairs, and reads each pair's record once."""

    def __init__(self, workspace: Workspace) -> None:
        self.corpora = cache(lambda pair: workspace.record(pair).read(Corpus))
        self._runs = cache(
            lambda pair: {(run.direction, run.system, run.model): run for run in workspace.record(pair).read(Run)}
        )

    def run(self, direction: Direction, system: str, model: str | None) -> Run | None:
        return self._runs(direction.pair).get((direction, system, model or ""))

    def _relative(self, name: str, model: str | None) -> Relative:
        return Relative(name, None if is_folder(name) else self.run(*parts(name), model))

    def ancestors(self, run: Run) -> list[Relative]:
        """Oldest first."""
        if run.parent is None:
            return []
        parent = self._relative(run.parent, run.parent_model)
        return [*(self.ancestors(parent.run) if parent.run else []), parent]

    def used(self, run: Run) -> list[Relative]:
        return [self._relative(name, model) for name, model in run.uses.items()]

    def parts(self, run: Run) -> Iterator[Run]:
        """The models and outside commands that run when the system translates."""
        if run.trained or run.outside:
            yield run
        else:
            yield from (part for member in self.used(run) if member.run for part in self.parts(member.run))

    def outdated(self, run: Run) -> list[str]:
        """The corpus versions behind a system whose training text has changed since."""
        # A multilingual model has a run in each direction, and only those that it was trained on count.
        read = (
            self.run(direction, part.system, part.model)
            for part in self.parts(run)
            for direction in part.trained_on or [part.direction]
        )
        return [each.corpus for each in read if each and each.trained and not self._fresh(each)]

    def _fresh(self, run: Run) -> bool:
        def text(corpus: Corpus) -> object:
            # A new test set or licence makes a new version, but leaves the training text as it was.
            return corpus.training, run.synthetic_pairs and corpus.monolingual_inputs

        corpora = self.corpora(run.direction.pair)
        return any(each.version == run.corpus and text(each) == text(corpora[-1]) for each in corpora)
