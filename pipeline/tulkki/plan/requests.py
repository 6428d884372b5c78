"""From what a user asks `train` for to a system in the pair's YAML, so that nightly runs keep it current."""

import re
import shutil
from pathlib import Path
from typing import Any

from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.model import MANIFEST, PARENT_FILES, Model
from tulkki.models.recipes import recipe
from tulkki.models.runs import only_sources
from tulkki.plan.steps import Systems, When, plan
from tulkki.progress import say
from tulkki.settings.base import check
from tulkki.settings.systems import DEFAULT_RECIPE, System, is_folder
from tulkki.store import digest
from tulkki.workspace import Workspace


def register(workspace: Workspace, direction: Direction, name: str | None, **options: Any) -> System:
    """Options that are None were not given. With none at all, a system that the YAML lists is taken as it is.

    Everything is checked before anything is written.
    """
    systems, given = Systems(workspace), {key: value for key, value in options.items() if value is not None}
    listed = systems.of(direction.pair).get(f"{direction}/{name or DEFAULT_RECIPE}")
    if listed and not given:
        return listed
    from tulkki.models.dataset import training_text
    from tulkki.plan import parents

    parent = asked = given.pop("parent", None)
    system = check(System, {"name": name or "unnamed", "direction": direction, **given})
    only_sources(workspace, system)
    architecture, new = recipe(system.recipe).architecture, []
    default_name, folder = system.recipe, None
    if parent and parent != parents.AUTO and (is_folder(parent) or Path(parent, MANIFEST).is_file()):
        folder = Path(parent) if Path(parent).exists() else workspace.root / parent
        if not folder.exists():
            raise UserError(f"The parent {parent!r} is no folder, direction (es-en), system (es-en/NAME) or `auto`.")
        model = Model.open(folder)
        if model.fairseq.get("arch") != architecture:
            raise UserError(f"The model in {folder} does not have {system.recipe}'s architecture. Choose its recipe.")
        parent = f"data/models/{model.direction}-{digest(folder / PARENT_FILES[0])[:12]}"
        default_name += f"-from-{model.direction}"
    elif parent:
        found = parents.resolve(systems, parent, system)
        new = [] if found.id in systems.all else [found]
        parent = found.id
        default_name += f"-from-{found.direction}"
    default_name += "".join(f"-on-{re.sub('[^A-Za-z0-9.]+', '-', source)}" for source in system.only)[:50]
    default_name += "".join(f"-frozen-{part}" for part in system.freeze)
    default_name += f"-seed{system.seed}" if system.seed != 1 else ""
    system = system.model_copy(update={"name": name or default_name, "parent": parent})
    old = systems.all.get(system.id)
    # The best system of a direction is chosen once: the same command again keeps that choice.
    if old and old.recipe == system.recipe and parent and not folder and "/" not in asked:
        earlier = systems.all.get(old.parent or "")
        if earlier and earlier.direction == found.direction:
            system, new = system.model_copy(update={"parent": earlier.id}), []

    systems.all.update({each.id: each for each in (*new, system)})
    plan(systems, systems.train(system, When.CHANGED))
    for each in (*new, system):
        # This refuses a corpus that is too small.
        training_text(workspace, build(workspace, each.direction.pair), each.direction, [], each.only)
    if folder and parent:
        _copy(folder, workspace.root / parent)
    for each in (*new, system):
        _save(workspace, each)
    for each in new:
        say(f"{each.direction} has no {each.recipe} model, so {each.id} is trained first, on the same budget.")
    return system


def _copy(model: Path, to: Path) -> None:
    if not to.exists():
        draft = to.with_name(f".{to.name}")
        draft.mkdir(parents=True, exist_ok=True)
        for name in (MANIFEST, *PARENT_FILES):
            shutil.copyfile(model / name, draft / name)
        draft.rename(to)


def _save(workspace: Workspace, system: System) -> None:
    fields = system.model_dump(mode="json", exclude_defaults=True)
    with workspace.editing(system.direction.pair) as document:
        entries = document["systems"] = document.get("systems") or []
        entry = next((each for each in entries if check(System, each).id == system.id), None)
        if entry is None:
            entries.append(fields)
        else:
            # Changed in place, so that its comments stay.
            for key in set(entry) - set(fields):
                del entry[key]
            entry.update(fields)
