"""Dev sets choose models: which one a system uses, and which system is best."""

from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from tulkki.corpus import spelling, versions
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.runs import Promotion, Run, in_use, usable
from tulkki.plan.steps import Systems
from tulkki.progress import say
from tulkki.record import Event
from tulkki.settings.base import suggestion
from tulkki.settings.systems import DirectionField
from tulkki.store import fingerprint
from tulkki.workspace import Workspace

MOST_LEAKED = 0.02


class DevScore(Event, frozen=True):
    kind: ClassVar[str] = "dev score"
    model: str
    direction: DirectionField | None = None  # a multilingual model can serve both of a pair's
    dev: str  # a fingerprint of the dev set and of the spelling rules
    chrf: float


class Pin(Event, frozen=True):
    """From now on no training replaces the system's model; or, without `pinned`, it may again."""

    kind: ClassVar[str] = "pin"
    direction: DirectionField
    system: str
    pinned: bool


def pinned(workspace: Workspace, direction: Direction, name: str) -> bool:
    pins = workspace.record(direction.pair).read(Pin)
    return {(each.direction, each.system): each.pinned for each in pins}.get((direction, name), False)


def dev_scores(workspace: Workspace, direction: Direction) -> dict[str, DevScore]:
    """The last score of each model."""
    scores = workspace.record(direction.pair).read(DevScore)
    return {score.model: score for score in scores if score.direction in (None, direction)}


def dev_score(workspace: Workspace, corpus: Corpus, run: Run) -> float:
    """chrF++ on this corpus's dev set, measured once and recorded."""
    path, rules = corpus.folder(workspace) / "dev.parquet", spelling.rules(workspace, run.direction.target)
    dev = fingerprint([path, rules.model_dump()])[:16]
    last = dev_scores(workspace, run.direction).get(run.model)
    if last is None or last.dev != dev:
        import polars as pl

        from tulkki.leaderboard.metrics import chrf
        from tulkki.models.serving import translations

        sources, references = pl.read_parquet(path, glob=False).select(run.direction.columns)
        score = chrf(list(translations(workspace, run, sources)), references.to_list(), rules) if len(sources) else 0
        last = DevScore(model=run.model, direction=run.direction, dev=dev, chrf=score)
        workspace.record(run.direction.pair).append(last)
    return last.chrf


def consider(
    workspace: Workspace, corpus: Corpus | None, candidate: Run, protect: list[Pair], afresh: bool = False
) -> None:
    """The candidate comes into use unless the model in use is pinned, or, but for `afresh`, is better on dev."""
    holder = in_use(workspace, candidate.direction).get(candidate.system)
    if holder and holder.model == candidate.model:
        return
    name = f"{candidate.direction}/{candidate.system}"
    score = dev_score(workspace, corpus, candidate) if corpus else 0
    # An outside system is whatever its command is today.
    if holder and holder.folder(workspace).is_dir() and not (holder.outside or candidate.outside):
        runs = holder.system in usable(workspace, holder.direction)
        held = dev_score(workspace, corpus, holder) if corpus and runs else 0
        pin = pinned(workspace, candidate.direction, candidate.system)
        if not pin and (leaked := _leaked(workspace, protect, holder, candidate)):
            say(f"The old model of {name} was trained on sentences of {leaked}, so its scores do not count.")
        elif not pin and (removed := _removed_source(workspace, holder, candidate)):
            say(f"The old model of {name} learned from {removed}, which is no longer a source, so it goes out of use.")
        elif pin or (held > score and not afresh):
            kept = "its pinned model" if pin else "its model"
            say(f"{name} keeps {kept}, which has chrF++ {held:.1f} on dev. The new one has {score:.1f}.")
            options = f"--system {candidate.system} --model {candidate.model}"
            say(f"To take it anyway, and keep it until `tulkki unpin`: tulkki pin {candidate.direction} {options}")
            return
    promotion = Promotion(direction=candidate.direction, system=candidate.system, model=candidate.model)
    workspace.record(candidate.direction.pair).append(promotion)
    found = f": chrF++ {score:.1f} on dev" if corpus and corpus.dev_pairs else ""
    say(f"{name} has a new model{found}" + (f", after {candidate.updates:,} updates." if candidate.trained else "."))


def _removed_source(workspace: Workspace, holder: Run, candidate: Run) -> str | None:
    """Text may be taken out because it must not be used, however much it helped."""
    import polars as pl

    folders = {each.version: each.folder(workspace) for each in workspace.record(holder.direction.pair).read(Corpus)}
    if not all(run.trained and folders[run.corpus].is_dir() for run in (holder, candidate)):
        return None
    then, now = (
        pl.read_parquet(folders[run.corpus] / "train.parquet", columns=["first", "source"], glob=False)
        for run in (holder, candidate)
    )
    # A source that was only renamed still has its sentences there.
    gone = ~pl.col("first").is_in(now["first"].implode())
    labels = then.group_by("source").agg(gone.mean() > 0.5).filter("first")["source"]
    return min((set(labels) & set(holder.only or labels)) - set(now["source"].unique()), default=None)


def _leaked(workspace: Workspace, protect: list[Pair], holder: Run, candidate: Run) -> str | None:
    """A held-out set, added since, of which the holder has seen much and the candidate has not."""
    import polars as pl

    from tulkki.models.seen import seen_rows

    for pair in protect:
        corpus, rules = versions.current(workspace, pair), {code: spelling.rules(workspace, code) for code in pair}
        for path in corpus.held_out(workspace) if corpus else []:
            table = pl.read_parquet(path, glob=False)
            rows = {code: [[text] for text in table[pair.column(code)]] for code in pair}
            old, new = (seen_rows(run.folder(workspace), rows, rules).sum() for run in (holder, candidate))
            if old - new > MOST_LEAKED * len(table):
                return f"the {path.stem} set of {pair}"
    return None


def ranking(workspace: Workspace, direction: Direction) -> list[Run]:
    """The models in use, best on dev first."""
    scores = {model: score.chrf for model, score in dev_scores(workspace, direction).items()}
    return sorted(in_use(workspace, direction).values(), key=lambda run: (-scores.get(run.model, 0), run.zero_shot))


def chosen(workspace: Workspace, direction: Direction, name: str | None, trained: bool = False) -> Run:
    """The named system's model, or the best of our own; with `trained`, the best that has weights."""
    systems = Systems(workspace)
    runs = {run.system: run for run in ranking(workspace, direction) or _zero_shot(systems, direction)}
    own = {name: run for name, run in runs.items() if (run.trained if trained else not run.outside)}
    if not (runs if name else own):
        outside = "".join(f" --system {each} runs the outside command." for each, run in runs.items() if run.outside)
        raise UserError(f"There is no {direction} model yet. Train one with `tulkki train {direction}`.{outside}")
    if name and name not in runs:
        raise UserError(f"{direction} has no trained system {name!r}. {suggestion(name, list(runs))}")
    if name:
        return runs[name]
    best, *others = own.values()
    # A system that was taken out of the YAML is no longer kept current, so it serves only if no other can.
    listed = _listed(systems, direction, own) if others else []
    return own[listed[0]] if listed else best


def _listed(systems: Systems, direction: Direction, runs: dict[str, Run]) -> list[str]:
    """Only a multilingual system can be listed in another pair's file, and reading them all is slow."""
    with suppress(UserError):
        known = systems.by_id if any(run.trained_on for run in runs.values()) else systems.of(direction.pair)
        return [name for name in runs if f"{direction}/{name}" in known]
    return []


def _zero_shot(systems: Systems, direction: Direction) -> Iterator[Run]:
    """Multilingual models that know both languages, for a direction that has no record of its own."""
    for system in systems.all.values():
        sources, targets = zip(*system.directions, strict=True)
        run = in_use(systems.workspace, system.direction).get(system.name)
        if run and run.trained_on and direction.source in sources and direction.target in targets:
            yield run.model_copy(update={"direction": direction})
