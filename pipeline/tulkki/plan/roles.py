"""Chooses the systems that a new one needs, where the user names only their direction."""

from dataclasses import dataclass, field

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import recipes
from tulkki.plan import selection
from tulkki.plan.steps import Systems
from tulkki.settings.systems import DEFAULT_RECIPE, System, is_folder, parts

BEST = "*"  # stands for a name until the choice is made


@dataclass
class Casting:
    """Takes a direction's best system on dev that can play the role, or else makes one. The choice is made once."""

    systems: Systems
    asked: System
    new: list[System] = field(default_factory=list)

    def cast(self) -> System:
        asked, earlier = self.asked, self.systems.all.get(self.asked.id)
        if earlier and earlier.command:
            raise UserError(f"{asked.id} is an outside command in the YAML. Choose another --name.")
        chosen: dict[str, object] = {}
        for role in ("parent", "back_translator", "round_trip", "teacher", "pivot", "ensemble"):
            wanted, before = getattr(asked, role), _listed(getattr(earlier, role, None))
            found = tuple(self._one(role, each, before) for each in _listed(wanted))
            chosen[role] = found if isinstance(wanted, tuple) else next(iter(found), None)
        return asked.model_copy(update=chosen)

    def _one(self, role: str, wanted: str, before: tuple[str, ...]) -> str:
        if is_folder(wanted) or not wanted.endswith(f"/{BEST}"):
            return wanted
        direction, _ = parts(wanted)
        trained = [f"{direction}/{run.system}" for run in selection.ranking(self.systems.workspace, direction)]
        known = self.systems.by_id | {each.id: each for each in self.new}
        for name in (*before, *trained, *known):
            if name in known and parts(name)[0] == direction and self._can_be(role, known[name], direction):
                return name
        return self._make(role, direction, known).id

    def _can_be(self, role: str, candidate: System, direction: Direction) -> bool:
        asked, workspace = self.asked, self.systems.workspace
        if candidate.id == asked.id or candidate in self.systems.descendants(asked):
            return False
        if candidate.kind != "trained" or direction not in candidate.directions:
            return False
        if role != "parent":
            return True
        # In its own direction, a model that is adapted to one field would be the parent of the next.
        adapted = direction == asked.direction and (candidate.parent or "").startswith(f"{direction}/")
        theirs, ours = recipes.of(workspace, candidate), recipes.of(workspace, asked)
        # A child takes its parent's shape, which must not undo what its recipe is about.
        shaped = all(theirs.fairseq.get(name) == ours.fairseq.get(name) for name in ours.shape)
        return not adapted and shaped and theirs.design == ours.design

    def _make(self, role: str, direction: Direction, known: dict[str, System]) -> System:
        like = {"minutes", "updates"} | ({"recipe", "units", "size"} if role == "parent" else set())
        fields = self.asked.model_dump(include=like, exclude_defaults=True)
        name = "-".join(filter(None, [fields.get("recipe", DEFAULT_RECIPE), fields.get("units")]))
        while f"{direction}/{name}" in (*known, self.asked.id):
            name += "-plain"
        self.new.append(System.model_validate({"name": name, "direction": direction, **fields}))
        return self.new[-1]


def _listed(names: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names or ()
