"""When a system is due to be trained again at night, and in what order."""

from contextlib import suppress
from pathlib import Path

from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.runs import Run, attempts, in_use, members, request, share_pieces
from tulkki.plan.selection import DevScore, pinned
from tulkki.plan.steps import Systems
from tulkki.settings.systems import System, is_folder, parts
from tulkki.workspace import Workspace

ENOUGH_CHANGE = 0.02


def _in_use(workspace: Workspace, system_id: str) -> Run | None:
    direction, name = parts(system_id)
    return in_use(workspace, direction).get(name)


def parent_folder(workspace: Workspace, system: System) -> Path | None:
    """The model that the system would start from today."""
    if not system.parent:
        return None
    if is_folder(system.parent):
        return workspace.root / system.parent
    run = _in_use(workspace, system.parent)
    return run.folder(workspace) if run else None


def used(workspace: Workspace, system: System) -> dict[str, Run]:
    """The runs that would translate for the system today."""
    found = {name: run for name in system.uses if (run := _in_use(workspace, name))}
    if not system.ensemble or share_pieces(workspace, found.values()):
        return found
    # Pieces follow the text, and one member has a model of other text. Their latest models may agree; or else the
    # ensemble stays as it is until they do.
    choices = [[attempts(workspace, run.direction, run.system)[-1] for run in found.values()]]
    if (today := _in_use(workspace, system.id)) and list(today.uses) == list(found):
        choices.append(members(workspace, today))
    whole = (runs for runs in choices if all(run.folder(workspace).is_dir() for run in runs))
    return next((dict(zip(found, runs, strict=True)) for runs in whole if share_pieces(workspace, runs)), found)


def missing(systems: Systems, system: System) -> str | None:
    for direction in systems.served(system):
        run = in_use(systems.workspace, direction).get(system.name)
        if run is None:
            return "never trained" if direction == system.direction else f"it has no row in {direction} yet"
        if not run.folder(systems.workspace).is_dir():
            return "its model's files are missing"
    return None


def due(systems: Systems, system: System) -> str | None:
    """Why the system is due, or None. It is compared with its last attempt, so a failure to improve is not repeated."""
    workspace = systems.workspace
    if reason := missing(systems, system):
        return reason
    if all(pinned(workspace, direction, system.name) for direction in system.directions):
        return None
    last, parent = attempts(workspace, system.direction, system.name)[-1], parent_folder(workspace, system)
    if last.request != request(workspace, system):
        return "its settings changed"
    if last.parent_model != (parent.name if parent else None):
        return "its parent was replaced"
    for name, run in used(workspace, system).items():
        if last.uses.get(name) != run.model:
            return f"{name} has a new model"
    if last.corpus and last.model not in {each.model for each in workspace.record(last.direction.pair).read(DevScore)}:
        return "its last model was never scored"
    changes = (_change(workspace, system, each) for each in system.directions if last.trained or system.rerank)
    return next(filter(None, changes), None)


def waiting(workspace: Workspace) -> list[System]:
    """The night's queue, longest since its last attempt first: what is due, and what that may make due."""
    systems = Systems(workspace)
    found: dict[str, System] = {}
    for system in systems.all.values():
        try:
            reason = due(systems, system)
        except UserError as error:
            reason = str(error)  # its own turn reports that, and stops no other system
        if reason:
            found |= {each.id: each for each in (system, *systems.descendants(system))}
    return sorted(found.values(), key=lambda system: _last_attempt(workspace, system))


def _last_attempt(workspace: Workspace, system: System) -> float:
    with suppress(UserError):
        return max((run.time.timestamp() for run in attempts(workspace, system.direction, system.name)), default=0)
    return 0


def _change(workspace: Workspace, system: System, direction: Direction) -> str | None:
    """How the text of one of its directions has changed since its last attempt, if by enough."""
    corpora = workspace.record(direction.pair).read(Corpus)
    version = attempts(workspace, direction, system.name)[-1].corpus
    if version == corpora[-1].version:
        return None
    from tulkki.corpus import monolingual
    from tulkki.models.text import training_rows

    folders = [each.folder(workspace) for each in (next(c for c in corpora if c.version == version), corpora[-1])]
    if not all(folder.is_dir() for folder in folders):
        return "the files of its corpus are missing"
    first = direction == system.direction
    rows = (training_rows(each, system.only if first else ()).drop("source").hash_rows() for each in folders)
    texts = {"training pairs" if first else f"{direction} pairs": list(rows)}
    for code, read in zip(direction, (system.teacher, system.back_translator or system.rerank), strict=True):
        if first and read:
            texts[f"monolingual {code} text"] = [monolingual.sentences(each, code).hash() for each in folders]
    for name, (old, new) in texts.items():
        # What was added or removed, as a share of what there was.
        share = (max(len(old), len(new)) - int(old.is_in(new.implode()).sum())) / max(1, len(old))
        if share >= ENOUGH_CHANGE:
            return f"{share:.0%} of its {name} changed"
    return None
