"""From what a user asks `train` for to a system in the pair's YAML, so that nightly runs keep it current."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction, language
from tulkki.models import recipes
from tulkki.models.model import MANIFEST, PARENT_FILES, Model
from tulkki.models.runs import check_members, only_sources
from tulkki.plan import retraining
from tulkki.plan.roles import BEST, Casting
from tulkki.plan.steps import Systems, When, plan
from tulkki.progress import say
from tulkki.settings.base import check
from tulkki.settings.systems import DEFAULT_RECIPE, System, is_folder, parts
from tulkki.store import digest, fingerprint
from tulkki.workspace import Workspace

AUTO, NONE = "auto", "none"
STUDENT_RECIPE = "transformer-student"


def register(
    workspace: Workspace, directions: Sequence[Direction], name: str | None, label: str | None = None, **options: Any
) -> System:
    """Options that are None were not given. With none at all, a system that the YAML lists is taken as it is.

    `label` goes into the name, if none is given. Everything is checked before anything is written.
    """
    systems, (direction, *also) = Systems(workspace), directions
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if "command" in given:
        raise UserError("Only the pair's YAML file can name a command.")
    if not given.get("pivot") or direction.pair in workspace.pairs():
        systems.of(direction.pair)  # this names a fault in the file, or says that there is none
    listed = systems.by_id.get(f"{direction}/{name or DEFAULT_RECIPE}")
    if listed and not given and (not also or set(directions) == set(listed.directions)):
        if not name and listed.kind == "trained" and (listed.minutes or listed.updates):
            budget = f"{listed.minutes:g} minutes" if listed.minutes else f"{listed.updates:,} updates"
            say(f"The YAML gives {listed.id} {budget}. For the default, add --recipe {listed.recipe}.")
        return listed
    given |= {"also": also} if also else {}

    folder = _parent_folder(workspace, given.get("parent"))
    asked = check(
        System, {"name": name or "unnamed", "direction": direction} | _completed(systems, direction, given, folder)
    )
    if folder and not Model.open(folder).suits(recipes.of(workspace, asked)):
        raise UserError(f"The model in {folder} does not have {asked.recipe}'s architecture. Choose its recipe.")
    casting = Casting(systems, asked.model_copy(update={"name": name or _name(asked, folder, label)}))
    system = casting.cast()
    changed = [*casting.new, system]
    systems.add(changed)
    plan(systems, systems.train(system, When.CHANGED))
    for each in changed:
        _check_text(workspace, each)
    check_members(workspace, system, retraining.used(workspace, system))
    if folder and system.parent:
        _copy(folder, workspace.root / system.parent)
    for each in changed:
        _save(workspace, each)
    for each in casting.new:
        say(f"{each.direction} has no such model yet, so {each.id} is trained first, on the same budget.")
    return system


def _parent_folder(workspace: Workspace, parent: str | None) -> Path | None:
    if not parent or parent == AUTO or not (is_folder(parent) or Path(parent, MANIFEST).is_file()):
        return None
    folder = Path(parent) if Path(parent).exists() else workspace.root / parent
    if not folder.exists():
        raise UserError(f"The parent {parent!r} is no folder, direction (es-en), system (es-en/NAME) or `auto`.")
    return folder


def _completed(systems: Systems, direction: Direction, given: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    """The options as the YAML would have them, with BEST for the name of each system that is left to Tulkki."""
    given, (source, target) = dict(given), direction
    if folder:
        given["parent"] = f"data/models/{Model.open(folder).direction}-{digest(folder / PARENT_FILES[0])[:12]}"
    elif given.get("parent") == AUTO:
        from tulkki.plan.parents import closest

        given["parent"] = f"{closest(systems.workspace, direction)}/{BEST}"
    elif "/" not in given.get("parent", "/"):
        given["parent"] += f"/{BEST}"
    if given.pop("back_translate", False):
        given.setdefault("back_translator", BEST)
    if "back_translator" in given and given.setdefault("round_trip", BEST) == NONE:
        del given["round_trip"]
    if "teacher" in given and "parent" not in given:
        given.setdefault("recipe", STUDENT_RECIPE)
    if given.get("rerank"):
        given.setdefault("ensemble", [BEST])
    if len(given.get("pivot", ())) == 1 and "/" not in given["pivot"][0]:
        if (middle := language(given["pivot"][0])) in direction:
            raise UserError(f"A pivot for {direction} goes through a third language, not through {middle}.")
        given["pivot"] = [f"{source}-{middle}/{BEST}", f"{middle}-{target}/{BEST}"]
    return given


def _name(system: System, folder: Path | None, label: str | None) -> str:
    """One that tells the system from those that other options would make."""
    if system.pivot:
        return f"pivot-{parts(system.pivot[0])[0].target}"
    if system.ensemble:
        members = [name for _, name in map(parts, system.ensemble) if name != BEST]
        return "-".join(["reranked" if system.rerank else "ensemble", *members])[:100]
    words = [system.recipe, system.units, system.optimiser, system.embeddings]
    if system.also:
        languages = sorted({code for direction in system.directions for code in direction})
        words = ["multilingual", *languages, *words[system.recipe == DEFAULT_RECIPE :]]
    words += [system.size] if system.size != "scaled" else []
    if system.parent:
        words += ["from", str(Model.open(folder).direction if folder else parts(system.parent)[0])]
    words += ["back-translated"] if system.back_translator else []
    words += ["of", parts(system.teacher)[1]] if system.teacher else []
    words += ["-".join(f"on-{re.sub('[^A-Za-z0-9.]+', '-', source)}" for source in system.only)[:49]]
    # A name cannot hold the letters that tell словарь.tsv from заметки.tsv.
    words += (
        [] if all(re.search("[A-Za-z0-9]", Path(each).stem) for each in system.only) else [fingerprint(system.only)[:6]]
    )
    words += [f"frozen-{part}" for part in system.freeze]
    seed = f"-seed{system.seed}" if system.seed != 1 else ""
    return "-".join(filter(None, [*words, label]))[: 100 - len(seed)] + seed


def _check_text(workspace: Workspace, system: System) -> None:
    from tulkki.models.text import check_size, training_rows

    for direction in system.directions if system.kind == "trained" or system.rerank else ():
        first = direction == system.direction
        only, corpus = only_sources(workspace, system) if first else [], build(workspace, direction.pair)
        pairs = len(training_rows(corpus.folder(workspace), only)) if only else corpus.train_pairs
        check_size(" + ".join(only) or direction.pair, pairs, corpus.dev_pairs)
        if first and system.back_translator and not corpus.monolingual.get(direction.target):
            raise UserError(
                f"{direction.pair} has no monolingual {direction.target} text to back-translate. "
                f"Add some with `tulkki add {direction.pair} FILE --monolingual {direction.target}`."
            )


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
