"""A user's say in which model a system uses: keeping today's, or going back to an earlier one."""

from collections.abc import Iterator

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.runs import Promotion, Run, attempts, in_use
from tulkki.plan.selection import Pin, chosen, dev_scores, pinned
from tulkki.workspace import Workspace


def models(workspace: Workspace, direction: Direction, name: str) -> dict[str, Run]:
    """A system's models by their folders' names, oldest first."""
    return {run.model: run for run in attempts(workspace, direction, name)}


def listing(workspace: Workspace, direction: Direction) -> Iterator[str]:
    if not in_use(workspace, direction):
        raise UserError(f"There is no {direction} model yet. Train one with `tulkki train {direction}`.")
    scores = dev_scores(workspace, direction)
    for name, used in in_use(workspace, direction).items():
        yield f"{direction}/{name}"
        state = "in use, pinned" if pinned(workspace, direction, name) else "in use"
        for model, run in models(workspace, direction, name).items():
            note = state if model == used.model else "" if run.folder(workspace).is_dir() else "its files are gone"
            score = f"chrF++ {scores[model].chrf:.1f} on dev" if model in scores else "not scored"
            yield f"  {model}  {run.time:%Y-%m-%d %H:%M}  {_made_of(run)}  {score}  {note}".rstrip()


def _made_of(run: Run) -> str:
    if not run.trained:
        return run.recipe
    return f"{run.train_pairs:,} pairs" + (f" and {run.synthetic_pairs:,} synthetic" if run.synthetic_pairs else "")


def pin(workspace: Workspace, direction: Direction, name: str | None, model: str | None) -> Run:
    """Holds a system at the named model, or else at the one in use."""
    today = chosen(workspace, direction, name)
    name, model = today.system, model or today.model
    if today.outside:
        raise UserError(f"{direction}/{name} is an outside command, so Tulkki has no model of it to hold.")
    # Under the system's lock, so that neither a promotion nor `gc` comes in between.
    system = f"{today.trained_on[0] if today.trained_on else direction}/{name}"
    with workspace.lock(f"train-{system}", f"Waiting for the training of {system} to end."):
        run = models(workspace, direction, name).get(model)
        if run is None or not run.folder(workspace).is_dir():
            raise UserError(f"{direction}/{name} has no files of {model}. See `tulkki models {direction}`.")
        record = workspace.record(direction.pair)
        record.append(Pin(direction=direction, system=name, pinned=True))
        if run.model != in_use(workspace, direction)[name].model:
            record.append(Promotion(direction=direction, system=name, model=run.model))
    return run


def unpin(workspace: Workspace, direction: Direction, name: str | None) -> Run:
    run = chosen(workspace, direction, name)
    if not pinned(workspace, direction, run.system):
        raise UserError(f"{direction}/{run.system} is not pinned. See `tulkki models {direction}`.")
    workspace.record(direction.pair).append(Pin(direction=direction, system=run.system, pinned=False))
    return run
