"""The plan: steps as frozen data, worked out from the workspace's YAML. Nothing here changes anything."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.recipes import recipe
from tulkki.settings.systems import System, is_folder
from tulkki.workspace import Workspace


class When(Enum):
    """What it takes for a system to be trained."""

    MISSING = "it has no model"
    DUE = "the nightly rules say so"
    CHANGED = "anything differs"


@dataclass(frozen=True)
class Build:
    pair: Pair
    strict: bool = False  # a broken source is an error, even where the last good version could serve


@dataclass(frozen=True)
class Train:
    system: System
    when: When
    protect: tuple[Pair, ...]  # its descendants' pairs, whose held-out sentences it must not see


@dataclass(frozen=True)
class Score:
    direction: Direction


Step = Build | Train | Score


class Systems:
    """The workspace's systems, and who descends from whom."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._broken: set[Pair] = set()

    def of(self, pair: Pair) -> dict[str, System]:
        found: dict[str, System] = {}
        for system in self.workspace.pair_file(pair).systems:
            if system.direction.pair != pair:
                raise UserError(f"{self.workspace.pairs()[pair]} lists {system.id}. Move it to its own pair's file.")
            if found.setdefault(system.id, system) is not system:
                raise UserError(f"{self.workspace.pairs()[pair]} lists {system.id} twice. Rename or remove one.")
        return found

    @cached_property
    def all(self) -> dict[str, System]:
        """Leaves out a pair whose YAML is broken: its own steps report that, and it must stop no other pair."""
        found: dict[str, System] = {}
        for pair in self.workspace.pairs():
            try:
                found |= self.of(pair)
            except UserError:
                self._broken.add(pair)
        return found

    def parent(self, system: System) -> System | None:
        if not system.parent or is_folder(system.parent):
            return None
        found = self.all.get(system.parent) or self.of(Pair.parse(system.parent.partition("/")[0])).get(system.parent)
        if found is None:
            raise UserError(f"{system.id} has the parent {system.parent}, and no YAML file lists such a system.")
        return found

    def descendants(self, system: System) -> list[System]:
        """Parents come before their children."""
        family = [system]
        for member in family:
            family += [each for each in self.all.values() if each.parent == member.id and each not in family]
        return family[1:]

    def train(self, system: System, when: When) -> Train:
        # A file that cannot be read may list a descendant.
        pairs = {each.direction.pair for each in self.descendants(system)} | self._broken
        return Train(system, when, tuple(sorted(pairs - {system.direction.pair})))


def plan(systems: Systems, target: Step) -> list[Step]:
    """The target and all that it needs, dependencies first."""
    needs: dict[Step, list[Step]] = {}
    waiting = [target]
    while waiting:
        step = waiting.pop()
        if step not in needs:
            needs[step] = _needs(systems, step)
            waiting += needs[step]
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = " → ".join(step.system.id for step in error.args[1])
        raise UserError(f"These systems are each other's parents: {circle}. Remove one `parent`.") from error


def _needs(systems: Systems, step: Step) -> list[Step]:
    match step:
        case Train(system, when):
            wanted = recipe(system.recipe).architecture
            parent = systems.parent(system)
            if system.freeze and not system.parent:
                raise UserError(f"{system.id} freezes its {system.freeze[0]}, but has no parent to take it from.")
            if parent and recipe(parent.recipe).architecture != wanted:
                raise UserError(f"{system.id} ({system.recipe}) cannot start from {parent.id} ({parent.recipe}).")
            # A new child never retrains its parent.
            ancestors: list[Step] = [systems.train(parent, When.MISSING)] if parent else []
            return [Build(system.direction.pair, strict=when is When.CHANGED), *ancestors]
        case Score(direction):
            return [Build(direction.pair)]
        case Build():
            return []
