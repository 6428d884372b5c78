"""When a system is due to be trained again at night, and in what order."""

from contextlib import suppress
from pathlib import Path

from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.runs import attempts, in_use, request
from tulkki.plan.selection import DevScore, pinned
from tulkki.plan.steps import Systems
from tulkki.settings.systems import System, is_folder
from tulkki.workspace import Workspace

ENOUGH_CHANGE = 0.02


def parent_folder(workspace: Workspace, system: System) -> Path | None:
    """The model that the system would start from today."""
    if not system.parent:
        return None
    if is_folder(system.parent):
        return workspace.root / system.parent
    direction, _, name = system.parent.partition("/")
    run = in_use(workspace, Direction.parse(direction)).get(name)
    return run.folder(workspace) if run else None


def missing(workspace: Workspace, system: System) -> str | None:
    run = in_use(workspace, system.direction).get(system.name)
    if run is None:
        return "never trained"
    return None if run.folder(workspace).is_dir() else "its model's files are missing"


def due(workspace: Workspace, system: System) -> str | None:
    """Why the system is due, or None. It is compared with its last attempt, so a failure to improve is not repeated."""
    if reason := missing(workspace, system):
        return reason
    if pinned(workspace, system.direction, system.name):
        return None
    last, parent = attempts(workspace, system)[-1], parent_folder(workspace, system)
    if last.request != request(system):
        return "its settings changed"
    if last.parent_model != (parent.name if parent else None):
        return "its parent was replaced"
    record = workspace.record(system.direction.pair)
    if last.model not in {score.model for score in record.read(DevScore)}:
        return "its last model was never scored"
    corpora = record.read(Corpus)
    if last.corpus != corpora[-1].version:
        then = next(corpus for corpus in corpora if corpus.version == last.corpus)
        share = _difference(then.folder(workspace), corpora[-1].folder(workspace), system.only)
        if share >= ENOUGH_CHANGE:
            return f"{share:.0%} of its training pairs changed"
    return None


def waiting(workspace: Workspace) -> list[System]:
    """The night's queue, longest since its last attempt first: what is due, and what that may make due."""
    systems = Systems(workspace)
    found: dict[str, System] = {}
    for system in systems.all.values():
        try:
            reason = due(workspace, system)
        except UserError as error:
            reason = str(error)  # its own turn reports that, and stops no other system
        if reason:
            found |= {each.id: each for each in (system, *systems.descendants(system))}
    return sorted(found.values(), key=lambda system: _last_attempt(workspace, system))


def _last_attempt(workspace: Workspace, system: System) -> float:
    with suppress(UserError):
        return max((run.time.timestamp() for run in attempts(workspace, system)), default=0)
    return 0


def _difference(then: Path, now: Path, only: tuple[str, ...]) -> float:
    """Pairs that were added or removed, as a share of those that there were."""
    from tulkki.models.dataset import training_rows

    if not (then.is_dir() and now.is_dir()):
        return 1
    old, new = (training_rows(each, only).hash_rows() for each in (then, now))
    shared = int(old.is_in(new.implode()).sum())
    return (max(len(old), len(new)) - shared) / max(1, len(old))
