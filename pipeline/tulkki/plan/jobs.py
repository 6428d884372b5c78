"""The jobs that people ask for, from the command line or through Airflow."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tulkki.corpus import versions
from tulkki.corpus.build import build, textless
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan import retraining
from tulkki.plan.ensure import ensure
from tulkki.plan.steps import Score, Systems, Train, When, plan
from tulkki.progress import say
from tulkki.settings.systems import System
from tulkki.workspace import Workspace


def rebuild(workspace: Workspace, pair: Pair, accept: bool = False) -> None:
    """Revalidates the sources and builds. `accept` takes a version that would be held back for shrinking."""
    if textless(workspace, pair):
        return
    before, corpus = versions.current(workspace, pair), build(workspace, pair, refresh=True, accept=accept)
    if corpus == before:
        say(f"{pair}: nothing new. Version {corpus.version} has {corpus.train_pairs:,} training pairs.")


def has_news(workspace: Workspace, since: datetime) -> bool:
    """Whether a corpus has changed since then, or a system is due: one that an earlier night left over counts too."""
    for pair in workspace.pairs():
        with suppress(UserError):
            if (corpus := versions.current(workspace, pair)) and corpus.time >= since:
                return True
    return bool(retraining.waiting(workspace))


def train(workspace: Workspace, system: System, when: When) -> None:
    """Trains a system, and its ancestors where they have no model, and scores them all."""
    systems = Systems(workspace)
    target = systems.train(system, when)
    ensure(workspace, target)
    family = [step.system for step in plan(systems, target) if isinstance(step, Train)]
    try:
        for direction in dict.fromkeys(direction for member in family for direction in systems.served(member)):
            ensure(workspace, Score(direction))
    except UserError:
        from tulkki.leaderboard import site

        # What failed may be another system's scoring, and nobody publishes after a failure.
        with suppress(UserError):
            site.publish(workspace)
        raise


def retrain(workspace: Workspace, system: System) -> None:
    """A system's turn at night: its ancestors that are due come first, so that it never starts from an old parent."""
    systems = Systems(workspace)
    for step in plan(systems, systems.train(system, When.DUE)):
        if isinstance(step, Train):
            train(workspace, step.system, When.DUE)


def publish(workspace: Workspace, pair: Pair | None = None) -> Path:
    """Scores what has no score, in one pair's directions or in all, and replaces the site."""
    from tulkki.leaderboard import scores, site

    failures = []
    for direction in scores.entered(workspace):
        try:
            if pair in (None, direction.pair):
                scores.score_direction(workspace, direction)
        except UserError as error:
            failures.append(str(error))
    index = site.publish(workspace)
    if failures:
        raise UserError("\n".join(failures))
    return index
