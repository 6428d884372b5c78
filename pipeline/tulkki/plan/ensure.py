"""Carries out a plan: builds what is missing, dependencies first."""

from tulkki.corpus import versions
from tulkki.corpus.build import build
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.runs import usable
from tulkki.plan import retraining, selection
from tulkki.plan.steps import Build, Score, Step, Systems, Train, When, plan
from tulkki.progress import say
from tulkki.workspace import Workspace


def ensure(workspace: Workspace, target: Step) -> None:
    systems, corpora = Systems(workspace), dict[Pair, Corpus]()
    for step in plan(systems, target):
        match step:
            case Build(pair, strict):
                corpora[pair] = build(workspace, pair) if strict else _serving(workspace, pair)
            case Train():
                _train(systems, step, corpora)
            case Score(direction) if direction.pair in corpora:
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


def _train(systems: Systems, step: Train, corpora: dict[Pair, Corpus]) -> None:
    workspace, system, protect = systems.workspace, step.system, list(step.protect)
    reason = {When.MISSING: retraining.missing, When.DUE: retraining.due}.get(step.when)
    with workspace.lock(f"train-{system.id}", f"Waiting for another process that is training {system.id}."):
        if reason and not reason(systems, system):
            return
        from tulkki.models.train import train
        from tulkki.models.untrained import assemble

        for pair in (pair for pair in protect if pair not in corpora):
            try:
                _serving(workspace, pair)
            except UserError as error:
                say(f"{system.id} cannot avoid the held-out sentences of {pair}, which has no corpus. {error}")
        used = retraining.used(workspace, system)
        if system.kind == "trained":
            served = {direction: corpora[direction.pair] for direction in systems.served(system)}
            runs = train(workspace, system, served, retraining.parent_folder(workspace, system), used, protect)
        else:
            runs = [assemble(workspace, system, corpora.get(system.direction.pair), used, protect)]
        for run in runs:
            selection.consider(workspace, corpora.get(run.direction.pair), run, protect, step.when is When.AFRESH)


def _score(workspace: Workspace, step: Score, corpus: Corpus) -> None:
    from tulkki.leaderboard.scores import score_direction

    for run in usable(workspace, step.direction).values():
        if run.folder(workspace).is_dir():
            try:
                selection.dev_score(workspace, corpus, run)
            except UserError as error:
                say(f"{run.direction}/{run.system} is not scored on dev. {error}")
    score_direction(workspace, step.direction)
