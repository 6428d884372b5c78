"""What is current in a workspace, what is not, and why."""

from collections.abc import Iterator

from tulkki.corpus import versions
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.runs import in_use
from tulkki.plan import retraining
from tulkki.plan.steps import Systems
from tulkki.workspace import Workspace


def status(workspace: Workspace) -> Iterator[str]:
    pairs = workspace.pairs()
    if not pairs:
        yield "There are no corpora yet. Add text with `tulkki add en-fi FILE`."
    for pair in pairs:
        try:
            yield from _pair(workspace, pair)
        except UserError as error:
            yield f"{pair}: broken, {error}"


def _pair(workspace: Workspace, pair: Pair) -> Iterator[str]:
    systems = Systems(workspace).of(pair)
    corpus, stale = versions.current(workspace, pair), versions.staleness(workspace, pair)
    if corpus is None:
        yield f"{pair}: {stale}"
    else:
        size = f"{corpus.train_pairs:,} pairs, version {corpus.version} of {corpus.time:%Y-%m-%d}"
        yield f"{pair}: {f'stale, {stale}' if stale else 'current'} ({size})"
    for system in systems.values():
        run, due = in_use(workspace, system.direction).get(system.name), retraining.due(workspace, system)
        model = f" ({run.updates:,} updates, trained on {run.time:%Y-%m-%d})" if run else ""
        yield f"  {system.id}: {f'due, {due}' if due else 'current'}{model}"
