"""The jobs that people ask for, from the command line or through Airflow."""

from pathlib import Path

from tulkki.corpus import versions
from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.plan import retraining
from tulkki.plan.ensure import ensure
from tulkki.plan.steps import Score, Systems, When
from tulkki.settings.systems import System
from tulkki.workspace import Workspace


def rebuild(workspace: Workspace, pair: Pair) -> bool:
    """Revalidates the sources and builds. Says whether that leaves anything to train or to score."""
    before, systems = versions.current(workspace, pair), Systems(workspace).of(pair)
    corpus = build(workspace, pair, refresh=True)
    return corpus != before or any(retraining.due(workspace, system) for system in systems.values())


def train(workspace: Workspace, system: System, when: When) -> None:
    """Trains a system, and its ancestors where they have no model, and scores them all."""
    systems = Systems(workspace)
    ensure(workspace, systems.train(system, when))
    member: System | None = system
    while member:
        ensure(workspace, Score(member.direction))
        member = systems.parent(member)


def train_family(workspace: Workspace, root: System) -> None:
    """The night's work on a system and its descendants. One that fails stops only those that descend from it."""
    systems, failures, stopped = Systems(workspace), [], set()
    for system in (root, *systems.descendants(root)):
        try:
            if system not in stopped:
                train(workspace, system, When.DUE)
        except UserError as error:
            failures.append(f"{system.id}: {error}")
            stopped.update(systems.descendants(system))
    if failures:
        raise UserError("\n".join(failures))


def publish(workspace: Workspace) -> Path:
    """Scores each direction that is on the board on any new test set, and replaces the site."""
    from tulkki.leaderboard import board, scores, site

    for standings in board.board(workspace):
        scores.score_direction(workspace, standings.direction)
    return site.publish(workspace)
