"""The plan: steps as frozen data, worked out from the workspace's YAML and record. Nothing here changes anything."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import product

from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.leaderboard.events import Submission, not_withdrawn
from tulkki.models import recipes
from tulkki.models.runs import in_use
from tulkki.settings.base import suggestion
from tulkki.settings.systems import System, parts
from tulkki.workspace import Workspace


class When(Enum):
    """What it takes for a system to be trained."""

    MISSING = "it has no model"
    DUE = "the nightly rules say so"
    CHANGED = "anything differs"
    AFRESH = "anything differs; and the new model serves even if the old one is better"


@dataclass(frozen=True)
class Build:
    pair: Pair
    strict: bool = False  # a broken source is an error, even where the last good version could serve


@dataclass(frozen=True)
class Train:
    system: System
    when: When
    protect: tuple[Pair, ...]  # where it or its descendants are scored; it must not see their held-out text


@dataclass(frozen=True)
class Score:
    direction: Direction


Step = Build | Train | Score


class Systems:
    """The workspace's systems, and who descends from whom: from a parent, or from any other system that it needs."""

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

    @cached_property
    def _pairs(self) -> set[Pair]:
        return set(self.workspace.pairs())

    def add(self, systems: list[System]) -> None:
        """Takes in systems that the YAML does not list yet."""
        self.all.update({each.id: each for each in systems})

    @property
    def by_id(self) -> dict[str, System]:
        """Also has a multilingual system under each further direction that it serves."""
        many = [each for each in self.all.values() if each.also]
        return {f"{direction}/{each.name}": each for each in many for direction in self.served(each)} | self.all

    def served(self, system: System) -> list[Direction]:
        """The directions in which it has a row: its own, and the zero-shot ones whose pair the workspace has."""
        sources, targets = map(dict.fromkeys, zip(*system.directions, strict=True))
        possible = (Direction(*each) for each in product(sources, targets) if each[0] != each[1])
        zero_shot = (each for each in possible if each not in system.directions and each.pair in self._pairs)
        free = (each for each in zero_shot if f"{each}/{system.name}" not in self.all and each.pair not in self._broken)
        return [*system.directions, *(each for each in free if self.has_text(each.pair))]

    def has_text(self, pair: Pair) -> bool:
        """A pair's file may list nothing but a pivot. One that cannot be read says so when it is built."""
        return pair in self._broken or (pair in self._pairs and bool(self.workspace.pair_file(pair).all_sources))

    def find(self, name: str, user: System) -> System:
        known = self.by_id
        if name not in known:
            direction, bare = parts(name)
            self.of(direction.pair)
            others = [parts(each)[1] for each in known if parts(each)[0] == direction]
            hint = suggestion(bare, others) if others else f"Train it with `tulkki train {direction}`."
            raise UserError(f"{user.id} needs {name}, and no YAML file lists such a system. {hint}")
        return known[name]

    def descendants(self, system: System) -> list[System]:
        """Parents come before their children."""
        family = [system]
        for member in family:
            names = {f"{direction}/{member.name}" for direction in self.served(member)}
            family += [each for each in self.all.values() if names.intersection(each.needs) and each not in family]
        return family[1:]

    def train(self, system: System, when: When) -> Train:
        family = system, *self.descendants(system)
        # A file that cannot be read may list a descendant.
        pairs = {direction.pair for each in family for direction in self.served(each)} | self._broken
        return Train(system, when, tuple(sorted(filter(self.has_text, pairs))))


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
        raise UserError(f"These systems need each other in a circle: {circle}. Break it at one of them.") from error


def _needs(systems: Systems, step: Step) -> list[Step]:
    match step:
        case Train(system, when):
            _check(systems, system)
            pairs = [each.pair for each in systems.served(system) if not system.pivot or systems.has_text(each.pair)]
            own = {each.pair for each in system.directions} if when in (When.CHANGED, When.AFRESH) else ()
            # A new child never retrains its parent.
            ancestors = [systems.train(systems.find(name, system), When.MISSING) for name in system.needs]
            return [*(Build(pair, strict=pair in own) for pair in dict.fromkeys(pairs)), *ancestors]
        case Score(direction):
            return [Build(direction.pair)] if systems.has_text(direction.pair) else []
        case Build():
            return []


def _check(systems: Systems, system: System) -> None:
    for other in systems.all.values():
        shared = set(other.directions) & set(system.directions)
        if other.name == system.name and other.id != system.id and shared:
            raise UserError(f"{system.id} and {other.id} have one name, and both serve {min(shared)}. Rename one.")
    for direction in system.directions:
        submitted = not_withdrawn(systems.workspace.record(direction.pair), Submission)
        taken = any((each.direction, each.system) == (direction, system.name) for each in submitted)
        if taken and system.name not in in_use(systems.workspace, direction):
            raise UserError(f"{direction} has a submission named {system.name}. Withdraw it, or choose another name.")
    for name in system.ensemble:
        if systems.find(name, system).kind != "trained":
            raise UserError(f"{system.id} can hold only trained systems, and {name} is not one.")
    if system.freeze and not system.parent:
        raise UserError(f"{system.id} freezes its {system.freeze[0]}, but has no parent to take it from.")
    if system.kind == "trained":
        design = recipes.of(systems.workspace, system).design
        if system.parent in system.needs:
            parent = systems.find(system.parent, system)
            if parent.kind != "trained" or recipes.of(systems.workspace, parent).design != design:
                raise UserError(f"{system.id} ({system.recipe}) cannot start from {parent.id}: its design differs.")
