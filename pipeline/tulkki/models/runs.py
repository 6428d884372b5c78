"""What the record says of training: each run, and which run's model a system uses."""

from pathlib import Path
from typing import Any, ClassVar

from tulkki.corpus.versions import labelled
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.record import Event
from tulkki.settings.base import suggestion
from tulkki.settings.systems import DirectionField, System
from tulkki.store import fingerprint
from tulkki.workspace import Workspace


class Run(Event, frozen=True):
    kind: ClassVar[str] = "run"
    direction: DirectionField
    system: str
    model: str  # the folder's name among the workspace's kept files
    corpus: str  # the corpus version
    recipe: str
    settings: dict[str, Any]  # all that the recipe came to for this corpus
    parent: str | None  # such as en-bn/transformer
    parent_model: str | None
    only: tuple[str, ...] = ()  # its sources, if not all
    seed: int
    command: str  # repeats this run
    request: str  # a fingerprint of what the user asked for, to tell when that changes
    licences: list[str]  # of its own and its ancestors' sources
    train_pairs: int
    train_seconds: float
    tokens_per_second: float
    updates: int
    parameters: int

    def folder(self, workspace: Workspace) -> Path:
        return workspace.kept.root / self.model


class Promotion(Event, frozen=True):
    """From now on the system uses this model."""

    kind: ClassVar[str] = "promotion"
    direction: DirectionField
    system: str
    model: str


def in_use(workspace: Workspace, direction: Direction) -> dict[str, Run]:
    """The run behind each trained system of a direction, by the system's name."""
    record = workspace.record(direction.pair)
    runs = {(run.system, run.model): run for run in record.read(Run)}
    promotions = [each for each in record.read(Promotion) if each.direction == direction]
    return {each.system: runs[each.system, each.model] for each in promotions}


def attempts(workspace: Workspace, system: System) -> list[Run]:
    """Every run of a system, oldest first, whether or not its model came into use."""
    runs = workspace.record(system.direction.pair).read(Run)
    return [run for run in runs if (run.direction, run.system) == (system.direction, system.name)]


def request(system: System) -> str:
    """Only what the user wrote counts, so that an upgrade with other defaults makes no system due."""
    return fingerprint(system.model_dump(mode="json", exclude_defaults=True))[:16]


def only_sources(workspace: Workspace, system: System) -> list[str]:
    """The sources that a system trains on, as the corpus names them. None are listed where it takes them all."""
    known = list(labelled(workspace.pair_file(system.direction.pair)))
    for name in system.only:
        if name not in known:
            raise UserError(f"{system.direction.pair} has no source {name!r}. {suggestion(name, known)}")
    return list(system.only)
