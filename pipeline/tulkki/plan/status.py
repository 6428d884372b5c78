"""What is current in a workspace, what is not and why, what is running, and what has failed in the last day."""

from collections.abc import Iterator

from tulkki.corpus import versions
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.runs import in_use
from tulkki.plan import activity, retraining
from tulkki.plan.selection import pinned
from tulkki.plan.steps import Systems
from tulkki.workspace import Workspace


def status(workspace: Workspace) -> Iterator[str]:
    pairs, systems = workspace.pairs(), Systems(workspace)
    if not pairs:
        yield "There are no corpora yet. Add text with `tulkki add en-fi FILE`."
    for pair in pairs:
        yield from of_pair(systems, pair)
    yield from of_jobs(workspace)


def of_pair(systems: Systems, pair: Pair) -> Iterator[str]:
    try:
        yield from _pair(systems, pair)
    except UserError as error:
        yield f"{pair}: broken, {error}"


def of_jobs(workspace: Workspace) -> Iterator[str]:
    for job in activity.running(workspace):
        yield f"Running: {job}"
    for failure in activity.recent_failures(workspace):
        yield f"Failed at {failure.time.astimezone():%a %H:%M}, {failure.job}: {' '.join(failure.cause.split())}"


def _pair(systems: Systems, pair: Pair) -> Iterator[str]:
    workspace = systems.workspace
    listed = systems.of(pair)
    corpus, stale = versions.current(workspace, pair), versions.staleness(workspace, pair)
    if listed and not systems.has_text(pair):
        yield f"{pair}: no text of its own"
    elif corpus is None:
        yield f"{pair}: {stale}"
    else:
        size = f"{corpus.train_pairs:,} pairs, version {corpus.version} of {corpus.time:%Y-%m-%d}"
        yield f"{pair}: {f'stale, {stale}' if stale else 'current'} ({size})"
    for system in listed.values():
        run, due = in_use(workspace, system.direction).get(system.name), retraining.due(systems, system)
        model = f" ({run.updates:,} updates, trained on {run.time:%Y-%m-%d})" if run and run.trained else ""
        settled = "pinned" if pinned(workspace, system.direction, system.name) else "current"
        yield f"  {system.id}: {f'due, {due}' if due else settled}{model}"
