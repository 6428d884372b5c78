"""Carries out a plan: builds what is missing, dependencies first."""

from tulkki.corpus import versions
from tulkki.corpus.build import build
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.runs import in_use
from tulkki.plan import retraining, selection
from tulkki.plan.steps import Build, Score, Step, Systems, Train, When, plan
from tulkki.progress import say
from tulkki.workspace import Workspace


def ensure(workspace: Workspace, target: Step) -> None:
    corpora: dict[Pair, Corpus] = {}
    for step in plan(Systems(workspace), target):
        match step:
            case Build(pair, strict):
                corpora[pair] = build(workspace, pair) if strict else _serving(workspace, pair)
            case Train(system):
                _train(workspace, step, corpora[system.direction.pair])
            case Score(direction):
                _score(workspace, step, corpora[direction.pair])


def _serving(workspace: Workspace, pair: Pair) -> Corpus:
    """Today's version, or the last good one where a source is broken."""
    try:
        return build(workspace, pair)
    except UserError as error:
        last = versions.current(workspace, pair)
        if last is None or not last.folder(workspace).is_dir():
            raise
        say(f"{pair} keeps its last version, {last.version}. {error}")
        return last


def _train(workspace: Workspace, step: Train, corpus: Corpus) -> None:
    system = step.system
    reason = {When.MISSING: retraining.missing, When.DUE: retraining.due}.get(step.when)
    with workspace.lock(f"train-{system.id}", f"Waiting for another process that is training {system.id}."):
        if reason is None or reason(workspace, system):
            from tulkki.models.train import train

            for pair in step.protect:
                try:
                    _serving(workspace, pair)
                except UserError as error:
                    say(f"{system.id} cannot avoid the held-out sentences of {pair}, which has no corpus. {error}")
            parent = retraining.parent_folder(workspace, system)
            selection.consider(workspace, corpus, train(workspace, system, corpus, parent, list(step.protect)))


def _score(workspace: Workspace, step: Score, corpus: Corpus) -> None:
    from tulkki.leaderboard.scores import score_direction

    for run in in_use(workspace, step.direction).values():
        if run.folder(workspace).is_dir():
            selection.dev_score(workspace, corpus, run)
    score_direction(workspace, step.direction)
