"""The board: a ranked table for each direction and test set, worked out from the record alone."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.leaderboard import bootstrap
from tulkki.leaderboard.events import SAMPLES, Judgement, Score, Sheet, not_withdrawn
from tulkki.leaderboard.provenance import Provenance
from tulkki.leaderboard.verdicts import Verdict, verdicts
from tulkki.models.runs import Run
from tulkki.workspace import Workspace

METRICS = {"bleu": "BLEU", "chrf": "chrF++", "ter": "TER"}
SMALL_TEST = 500
# A row keeps its rank while the test sentences that it was trained on earn it less than this many points.
LEAK_TOLERANCE = 0.5
# A share of output in the wrong language is given only if the language of this share of the sentences can be told.
LEAST_JUDGED = 0.5


@dataclass(frozen=True)
class MosesScore:
    bleu: float
    signature: str


@dataclass(eq=False)
class Row:
    """One system's latest score on one test set."""

    score: Score
    run: Run | None
    outside: bool  # whether any of it is made elsewhere, so that its size and its training text are unknown
    outdated: list[str]  # the corpus versions behind it whose text has changed since
    samples: bootstrap.Floats = field(repr=False)  # (metrics, samples)
    moses: MosesScore | None = None

    @property
    def kind(self) -> str:
        """baseline, submitted, trained, pivot, ensemble or command."""
        return self.run.recipe if self.run and not self.run.trained else self.score.origin

    @property
    def stale(self) -> bool:
        return bool(self.outdated)

    @property
    def zero_shot(self) -> bool:
        return bool(self.run and self.run.zero_shot)

    @property
    def own(self) -> Run | None:
        """The run, where its pairs, time and size are known."""
        return None if self.outside else self.run

    @property
    def leaked(self) -> bool:
        overlap = self.score.measures.overlap
        return overlap is not None and overlap.at_stake >= LEAK_TOLERANCE


@dataclass(frozen=True)
class Gain:
    over: str
    bleu: float
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < bootstrap.SIGNIFICANCE


@dataclass(eq=False)
class Entry:
    """What gets a rank: one system, or the mean of its seeds."""

    rows: list[Row]
    rank: int | None = None
    over_baseline: Gain | None = None
    over_no_parent: Gain | None = None  # over the same recipe trained alone, on the pair's real text

    @property
    def name(self) -> str:
        return self.rows[0].score.system

    @property
    def run(self) -> Run | None:
        return self.rows[0].run

    @property
    def own(self) -> Run | None:
        return self.rows[0].own

    @property
    def kind(self) -> str:
        return self.rows[0].kind

    @property
    def leaked(self) -> bool:
        return any(row.leaked for row in self.rows)

    @property
    def seen(self) -> int:
        return max(row.score.measures.overlap.sentences if row.score.measures.overlap else 0 for row in self.rows)

    @cached_property
    def samples(self) -> dict[str, bootstrap.Floats]:
        return dict(zip(METRICS, np.mean([row.samples for row in self.rows], axis=0), strict=True))

    @cached_property
    def mean(self) -> dict[str, float]:
        return {metric: fmean(getattr(row.score.measures, metric) for row in self.rows) for metric in METRICS}

    @cached_property
    def spread(self) -> dict[str, float] | None:
        """The standard deviation over seeds."""
        if len(self.rows) == 1:
            return None
        return {metric: stdev(getattr(row.score.measures, metric) for row in self.rows) for metric in METRICS}

    @cached_property
    def bleu_ci(self) -> tuple[float, float]:
        return bootstrap.interval(self.samples["bleu"], ceiling=100)

    def p_value(self, other: Entry) -> float:
        return bootstrap.p_value(self.mean["bleu"] - other.mean["bleu"], self.samples["bleu"], other.samples["bleu"])

    def gain(self, other: Entry) -> Gain:
        return Gain(other.name, self.mean["bleu"] - other.mean["bleu"], self.p_value(other))


@dataclass(frozen=True)
class Table:
    """One version of one test set, in one direction. Nothing is ever ranked across tables."""

    direction: Direction
    test: str
    digest: str
    sentences: int
    tokenised: bool
    private: bool
    entries: list[Entry]  # best first, and the unranked last
    verdicts: list[Verdict]
    outdated: list[str]  # systems whose only score is on an earlier version of the test set
    lost: list[str]  # systems whose score has lost its files
    baseline: str | None = None  # the entry that a paper compares the others with

    @property
    def rows(self) -> list[Row]:
        return [row for entry in self.entries for row in entry.rows]

    @property
    def small(self) -> bool:
        return self.sentences < SMALL_TEST

    def over_chosen(self, entry: Entry) -> Gain | None:
        return next((entry.gain(each) for each in self.entries if each.name == self.baseline != entry.name), None)

    def wrong_language(self, row: Row) -> float | None:
        """The share of a zero-shot output that is in another language, where that can be told."""
        found = row.score.off_target
        return found.wrong / found.judged if found and found.judged >= LEAST_JUDGED * self.sentences else None


@dataclass(frozen=True)
class Standings:
    """A direction's tables, and the past that led to them."""

    direction: Direction
    corpora: list[Corpus]
    scores: list[Score]
    tables: list[Table]


def board(workspace: Workspace, directions: list[Direction] | None = None) -> list[Standings]:
    """The standings of each direction that has a score."""
    wanted = {direction.pair for direction in directions or []}
    provenance = Provenance(workspace)
    found = [
        standings
        for pair in workspace.pairs()
        if directions is None or pair in wanted
        for standings in _standings(workspace, provenance, pair)
        if directions is None or standings.direction in directions
    ]
    return sorted(found, key=lambda each: each.direction)


def tables(workspace: Workspace, directions: list[Direction] | None = None) -> list[Table]:
    return [table for standings in board(workspace, directions) for table in standings.tables]


def _standings(workspace: Workspace, provenance: Provenance, pair: Pair) -> list[Standings]:
    record = workspace.record(pair)
    every_score = not_withdrawn(record, Score)
    if not every_score:
        return []
    corpora = provenance.corpora(pair)
    sheets = record.read(Sheet)
    judgements = record.read(Judgement) if sheets else []
    now = corpora[-1]
    public = _public_tests(workspace, pair, now)
    found = []
    for direction in {score.direction for score in every_score if score.origin != "baseline"}:
        scores = [score for score in every_score if score.direction == direction]
        made = []
        for test, info in sorted(now.tests.items()):
            on_test = [score for score in scores if score.test == test]
            latest = {score.system: score for score in on_test if score.test_digest == info.digest}
            rows = [_row(workspace, provenance, score) for score in latest.values() if score.has_files(workspace)]
            if rows:
                table = Table(
                    direction,
                    test,
                    info.digest,
                    info.sentences,
                    info.tokenised,
                    private=test not in public,
                    entries=_ranked(_entries(rows)),
                    verdicts=verdicts(sheets, judgements, list(latest.values())),
                    outdated=sorted({score.system for score in on_test} - set(latest)),
                    lost=sorted(set(latest) - {row.score.system for row in rows}),
                )
                made.append(table)
        if made:
            found.append(Standings(direction, corpora, scores, made))
    return found


def _row(workspace: Workspace, provenance: Provenance, score: Score) -> Row:
    run = provenance.run(score.direction, score.system, score.model)
    return Row(
        score,
        run,
        outside=any(part.outside for part in provenance.parts(run)) if run else score.origin == "submitted",
        outdated=provenance.outdated(run) if run else [],
        samples=np.load(workspace.kept.root / score.statistics / SAMPLES),
    )


def _public_tests(workspace: Workspace, pair: Pair, corpus: Corpus) -> set[str]:
    """The YAML decides, without waiting for a build. While it cannot be read, nothing is public."""
    try:
        given = workspace.pair_file(pair).tests
    except UserError:
        return set()
    return {name for name, built in corpus.tests.items() if not given.get(name, built).private}


def _entries(rows: list[Row]) -> list[Entry]:
    """Joins the systems that differ only in their seeds."""
    groups: dict[str, dict[int | None, Row]] = {}
    for row in sorted(rows, key=lambda row: (row.score.seed or 0, row.score.system)):
        key = row.score.system
        if (run := row.run) and run.trained:
            settings = {name: value for name, value in run.settings.items() if name != "seed"}
            origin = [run.parent, run.parent_model, run.only, run.uses, sorted(run.trained_on), sorted(row.outdated)]
            shared = json.dumps([run.recipe, settings, origin], sort_keys=True)
            # A second run of the same seed says nothing of the spread, so it stands alone.
            key = key if run.seed in groups.get(shared, {}) else shared
        groups.setdefault(key, {})[row.score.seed] = row
    return [Entry(list(group.values())) for group in groups.values()]


def _ranked(entries: list[Entry]) -> list[Entry]:
    entries.sort(key=lambda entry: (entry.leaked, -entry.mean["bleu"], -entry.mean["chrf"], entry.name))
    clean = [entry for entry in entries if not entry.leaked]
    p_values = [
        [a.p_value(b) if above < below else 1.0 for below, b in enumerate(clean)] for above, a in enumerate(clean)
    ]
    for entry, rank in zip(clean, bootstrap.ranks(p_values), strict=True):
        entry.rank = rank
    baseline = next((entry for entry in entries if entry.kind == "baseline"), None)
    for entry in entries:
        if baseline and entry is not baseline:
            entry.over_baseline = entry.gain(baseline)
        if (run := entry.run) and run.trained and _helped(run):
            # The strongest fair rival, so that a weak one does not flatter the method.
            rivals = (each for each in clean if each.run and _is_plain(each.run, like=run))
            if rival := next(rivals, None):
                entry.over_no_parent = entry.gain(rival)
    return entries


def _helped(run: Run) -> bool:
    """Whether it has learned from more than its own direction's real pairs."""
    return bool(run.parent or run.trained_on or run.synthetic_pairs)


def _is_plain(run: Run, like: Run) -> bool:
    # A run from before units could be chosen has BPE.
    designs = {(each.recipe, each.settings.get("units", "bpe")) for each in (run, like)}
    return len(designs) == 1 and not (_helped(run) or run.only)
