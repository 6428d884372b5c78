"""Carries out a plan: builds what is missing, dependencies first."""

from tulkki.corpus import versions
from tulkki.corpus.build import build, latest
from tulkki.models.runs import in_use
from tulkki.plan import retraining, selection
from tulkki.plan.steps import Build, Score, Step, Systems, Train, When, plan
from tulkki.workspace import Workspace


def ensure(workspace: Workspace, target: Step) -> None:
    for step in plan(Systems(workspace), target):
        match step:
            case Build(pair):
                build(workspace, pair)
            case Train():
                _train(workspace, step)
            case Score():
                _score(workspace, step)


def _train(workspace: Workspace, step: Train) -> None:
    system = step.system
    reason = {When.MISSING: retraining.missing, When.DUE: retraining.due}.get(step.when)
    with workspace.lock(f"train-{system.id}", f"Waiting for another process that is training {system.id}."):
        if reason is None or reason(workspace, system):
            from tulkki.models.train import train

            for pair in step.protect:
                # Its held-out sets must exist. An older version will do, so a broken source there stops nothing here.
                if versions.current(workspace, pair) is None:
                    build(workspace, pair)
            corpus, parent = latest(workspace, system.direction.pair), retraining.parent_folder(workspace, system)
            selection.consider(workspace, corpus, train(workspace, system, corpus, parent, list(step.protect)))


def _score(workspace: Workspace, step: Score) -> None:
    from tulkki.leaderboard.scores import score_direction

    corpus = latest(workspace, step.direction.pair)
    for run in in_use(workspace, step.direction).values():
        selection.dev_score(workspace, corpus, run)
    score_direction(workspace, step.direction)
