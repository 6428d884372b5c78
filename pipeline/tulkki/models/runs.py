"""What the record says of training: each run, and which run's model a system uses."""

import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from tulkki.corpus.versions import Corpus, labelled
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import recipes
from tulkki.record import Event
from tulkki.settings.base import suggestion
from tulkki.settings.systems import UNTRAINED, DirectionField, System, parts
from tulkki.store import digest, fingerprint
from tulkki.workspace import Workspace


class Run(Event, frozen=True):
    kind: ClassVar[str] = "run"
    direction: DirectionField
    system: str
    model: str  # the folder's name among the workspace's kept files
    corpus: str  # the corpus version; empty for a pair with no text
    recipe: str  # or the kind of a system that is not trained: pivot, ensemble or command
    settings: dict[str, Any]  # all that the recipe came to for this corpus
    parent: str | None  # such as en-bn/transformer
    parent_model: str | None
    only: tuple[str, ...] = ()  # its sources, if not all
    uses: dict[str, str] = Field(default_factory=dict)  # the model of each system that translates for it
    trained_on: tuple[DirectionField, ...] = ()  # all its directions, if it is multilingual
    seed: int
    command: str  # repeats this run
    request: str  # a fingerprint of what the user asked for, to tell when that changes
    licences: list[str]  # of its own and its ancestors' sources
    train_pairs: int  # real ones, in all its directions
    synthetic_pairs: int = 0
    train_seconds: float
    tokens_per_second: float
    updates: int
    parameters: int
    environment: dict[str, str] = Field(default_factory=dict)  # the versions and the hardware that trained it

    def folder(self, workspace: Workspace) -> Path:
        return workspace.kept.root / self.model

    @property
    def trained(self) -> bool:
        return self.recipe not in UNTRAINED

    @property
    def outside(self) -> bool:
        return self.recipe == "command"

    @property
    def zero_shot(self) -> bool:
        return bool(self.trained_on) and self.direction not in self.trained_on


class Promotion(Event, frozen=True):
    """From now on the system uses this model."""

    kind: ClassVar[str] = "promotion"
    direction: DirectionField
    system: str
    model: str


def in_use(workspace: Workspace, direction: Direction) -> dict[str, Run]:
    """The run behind each trained system of a direction, by the system's name."""
    record = workspace.record(direction.pair)
    runs = {(run.system, run.model): run for run in record.read(Run) if run.direction == direction}
    promotions = [each for each in record.read(Promotion) if each.direction == direction]
    return {each.system: runs[each.system, each.model] for each in promotions}


def usable(workspace: Workspace, direction: Direction) -> dict[str, Run]:
    """Those in use, less any that would run a command which the YAML no longer names."""

    def can_run(run: Run) -> bool:
        if run.outside:
            return outside_system(workspace, run) is not None
        return run.trained or all(map(can_run, members(workspace, run)))

    return {name: run for name, run in in_use(workspace, direction).items() if can_run(run)}


def attempts(workspace: Workspace, direction: Direction, name: str) -> list[Run]:
    """Every run of a system, oldest first, whether or not its model came into use."""
    runs = workspace.record(direction.pair).read(Run)
    return [run for run in runs if (run.direction, run.system) == (direction, name)]


def members(workspace: Workspace, run: Run) -> list[Run]:
    """The runs that translate for a pivot or an ensemble."""
    return [{each.model: each for each in attempts(workspace, *parts(name))}[model] for name, model in run.uses.items()]


def share_pieces(workspace: Workspace, runs: Iterable[Run]) -> bool:
    folders = [run.folder(workspace) for run in runs if run.folder(workspace).is_dir()]
    return all(len({digest(folder / name) for folder in folders}) <= 1 for name in ("pieces.json", "source.spm"))


def check_members(workspace: Workspace, system: System, used: Mapping[str, Run]) -> None:
    if system.ensemble and not share_pieces(workspace, used.values()):
        raise UserError(
            f"The members of {system.id} do not share their pieces. Train them on the same text, with the same "
            "units, vocabulary and parent."
        )


def outside_system(workspace: Workspace, run: Run) -> System | None:
    """The YAML's entry for an outside run. A command is never taken from the record, so it runs only while listed."""
    with suppress(UserError):
        for system in workspace.pair_file(run.direction.pair).systems:
            if (system.direction, system.name) == (run.direction, run.system):
                return system if fingerprint(system.command) == run.settings["command"] else None
    return None


def record(
    workspace: Workspace,
    system: System,
    direction: Direction,
    corpus: Corpus | None,
    used: Mapping[str, Run],
    **fields: Any,
) -> Run:
    """Adds a run to the record, unless it is the system's last one again."""
    run = Run(
        direction=direction,
        system=system.name,
        corpus=corpus.version if corpus else "",
        parent=system.parent,
        only=system.only,
        uses={name: each.model for name, each in used.items()},
        trained_on=system.directions if system.also else (),
        seed=system.seed,
        command=_command(system),
        request=request(workspace, system),
        **fields,
    )
    last = attempts(workspace, direction, system.name)[-1:]
    if not any(each.model_copy(update={"time": run.time}) == run for each in last):
        workspace.record(direction.pair).append(run)
    return run


def _command(system: System) -> str:
    given = system.model_dump(mode="json", exclude={"direction", "also"}, exclude_defaults=True)
    if system.command:
        given = {"name": system.name}
    elif system.kind == "trained":
        given |= {"recipe": system.recipe, "seed": system.seed}
        given |= {"round_trip": system.round_trip or "none"} if system.back_translator else {}
    words = ["tulkki", "train", *map(str, system.directions)]
    for name, value in given.items():
        for each in value if isinstance(value, list) else [value]:
            words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return shlex.join(words)


def request(workspace: Workspace, system: System) -> str:
    """Only what the user wrote counts, so that an upgrade with other defaults makes no system due."""
    asked = system.model_dump(mode="json", exclude_defaults=True)
    if system.kind == "trained":
        sources = (labelled(workspace.pair_file(direction.pair)) for direction in system.directions)
        tags = [[label, source.tags] for each in sources for label, source in each.items() if source.tags]
        more = {"recipes": recipes.own_files(workspace, system.recipe), "tags": tags}
        asked |= {key: value for key, value in more.items() if value}
    return fingerprint(asked)[:16]


def only_sources(workspace: Workspace, system: System) -> list[str]:
    """The sources that a system trains on, as the corpus names them. None are listed where it takes them all."""
    known = list(labelled(workspace.pair_file(system.direction.pair)))
    for name in system.only:
        if name not in known:
            raise UserError(f"{system.direction.pair} has no source {name!r}. {suggestion(name, known)}")
    return list(system.only)
