"""What is current in a workspace, what is not and why, what is running, and what has failed in the last day."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from tulkki.corpus import copies, sources, versions
from tulkki.corpus.build import textless
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.runs import Run, attempts, in_use
from tulkki.plan import activity, retraining
from tulkki.plan.selection import pinned
from tulkki.plan.steps import Systems
from tulkki.record import Event
from tulkki.settings.systems import parts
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
        since = " (it has had a new result since)" if _last_result(workspace, failure.job) > failure.time else ""
        yield f"Failed at {failure.time.astimezone():%a %H:%M}{since}, {failure.job}: {' '.join(failure.cause.split())}"


def _last_result(workspace: Workspace, job: str) -> datetime:
    """A job's name ends in the system or the pair that it works on."""
    subject, events = job.split()[-1], list[Event]()
    with suppress(UserError):
        direction, name = parts(subject)
        events += attempts(workspace, direction, name) if name else workspace.record(direction.pair).read(Corpus)
    return events[-1].time if events else datetime.min.replace(tzinfo=UTC)


def _pair(systems: Systems, pair: Pair) -> Iterator[str]:
    workspace = systems.workspace
    listed = systems.of(pair)
    corpus, stale = versions.current(workspace, pair), versions.staleness(workspace, pair)
    if textless(workspace, pair):
        yield f"{pair}: no text of its own"
    elif corpus is None:
        yield f"{pair}: {stale}"
    else:
        stale = stale and (_not_downloaded(workspace, pair) or stale)
        size = f"{corpus.train_pairs:,} pairs, version {corpus.version} of {corpus.time:%Y-%m-%d}"
        yield f"{pair}: {f'stale, {stale}' if stale else 'current'} ({size})"
    for notice in copies.edited(workspace, pair):
        yield f"  {notice}"
    for system in listed.values():
        run, due = in_use(workspace, system.direction).get(system.name), retraining.due(systems, system)
        model = _model(run) if run and run.trained else ""
        beaten = run and run.model != attempts(workspace, system.direction, system.name)[-1].model
        settled = "current, but it keeps an older model than its last" if beaten else "current"
        settled = "current until the corpus is built again" if corpus and stale else settled
        settled = "pinned" if pinned(workspace, system.direction, system.name) else settled
        yield f"  {system.id}: {f'due, {due}' if due else settled}{model}"


def _not_downloaded(workspace: Workspace, pair: Pair) -> str | None:
    """After cache/ is lost, a remote source would seem to have changed."""
    remote = (source for source in workspace.pair_file(pair).all_sources if not source.path)
    missing = [source.label for source in remote if sources.local(workspace, pair, source) is None]
    return f"`tulkki build {pair}` has yet to download {', '.join(missing)}" if missing else None


def _model(run: Run) -> str:
    also = f", also for {', '.join(map(str, run.trained_on[1:]))}" if run.trained_on else ""
    return f" ({run.updates:,} updates, trained on {run.time:%Y-%m-%d}{also})"
