"""Pairs whose sides do not say the same, or of which one side is cut short. No outside model is needed.

Each pair is scored by a word alignment of the rest of the corpus, with its own counts left out, and so are decoys:
pairs that are shuffled or cut on purpose. A pair goes when it looks like them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tulkki.corpus import decoys, text
from tulkki.corpus.aligner import Alignment, Floats, Ints, Links, Sentences
from tulkki.corpus.filters import SIDES
from tulkki.progress import bar

MIN_PAIRS = 200  # fewer teach too few words
STEM = 4
MAX_TOKENS = 100
BLOCK_LINKS = 3_000_000  # a larger corpus is dealt into blocks, which bounds memory and keeps time linear
FOLDS = 32
DECOYS = 3000
_MARKS = "?!:,;"


@dataclass(frozen=True)
class Side:
    """What is known of one side of some pairs."""

    tokens: Sentences
    characters: Floats
    ending: Ints  # 0 for none, 1 for a full stop, and more for other marks
    capital: Ints

    def take(self, rows: Ints) -> "Side":
        return Side(self.tokens.take(rows), self.characters[rows], self.ending[rows], self.capital[rows])

    def cut(self, random: np.random.Generator) -> "Side":
        share = random.uniform(0.3, 0.7, len(self.ending))
        lengths = np.rint(self.tokens.lengths * share).clip(min=1).astype(np.int64)
        tokens = self.tokens.take(np.arange(len(lengths)), lengths)
        # Some keep their last mark, as when a whole sentence of two is missing.
        ending = np.where(random.random(len(lengths)) < 0.15, self.ending, 0)
        return Side(tokens, self.characters * (share + lengths / self.tokens.lengths) / 2, ending, self.capital)


def misaligned(table: pl.DataFrame) -> pl.Series:
    """A reason, or null, for each pair."""
    verdicts = np.zeros(table.height, np.int64)
    if table.height >= MIN_PAIRS:
        first, second = (pl.col(f"{side}_words").str.count_matches(" ", literal=True).cast(int) + 1 for side in SIDES)
        links = table.select((first * second).sum()).item()
        # Ordered by key, so that the verdicts do not depend on the order of the rows.
        order = np.argsort((table["first_key"] ^ table["second_key"]).to_numpy())
        blocks = np.array_split(order, min(links // BLOCK_LINKS + 1, table.height // MIN_PAIRS))
        with bar("Aligning words", len(blocks)) as update:
            for number, rows in enumerate(blocks, 1):
                verdicts[rows] = _judge(table.select(*SIDES, "first_words", "second_words")[rows])
                update(number)
    return pl.Series([None, "misaligned", "cut short"], dtype=pl.String).gather(verdicts)


def _sides(table: pl.DataFrame) -> list[Side]:
    words = pl.concat([table[f"{side}_words"] for side in SIDES])
    spaced = words
    if words.head(200).append(words.tail(200)).str.contains(f"[{text.UNSPACED}]").any():
        spaced = words.str.replace_all(rf"\p{{Han}}|(?:[{text.UNSPACED}]\p{{M}}*){{1,2}}", "$0 ").str.replace_all(
            "  ", " "
        )
    split = spaced.str.split(" ").list.head(MAX_TOKENS)
    # One vocabulary for both sides, so that a name is seen to be the same word.
    stems = split.explode().str.slice(0, STEM)
    ids = stems.cast(pl.Enum(stems.unique(maintain_order=True))).to_physical().to_numpy().astype(np.int64)
    sentences = pl.concat([table[side] for side in SIDES])
    last = sentences.str.strip_chars_end(" \"'”’“»)]").str.tail(1)
    marks = {mark: number for number, mark in enumerate(_MARKS, 2)}
    known = last.replace_strict(marks, default=0, return_dtype=pl.Int64).to_numpy()
    ending = np.where(known, known, last.str.contains(r"[\p{Sentence_Terminal}…]").to_numpy())
    capital = sentences.str.contains(r"^\p{Ll}").to_numpy().astype(np.int64)
    lengths = split.list.len().to_numpy().astype(np.int64)
    both = Side(Sentences(ids, lengths), words.str.len_chars().to_numpy().astype(float), ending, capital)
    return [both.take(rows) for rows in np.split(np.arange(2 * table.height), 2)]


def _judge(table: pl.DataFrame) -> Ints:
    first, second = _sides(table)
    random = np.random.default_rng(0)
    folds = np.arange(table.height) * FOLDS // table.height
    alignment = Alignment(first.tokens, second.tokens)
    lexicon = Lexicon(alignment, first.tokens, second.tokens, folds)
    ratio = float(np.median((second.characters + 1) / (first.characters + 1)))
    real = _observe(lexicon, first, second, folds, ratio, alignment.links, alignment.cells)

    def like(a: Side, b: Side, rows: Ints) -> Ints:
        links = Links(a.tokens, b.tokens)
        decoy = _observe(lexicon, a, b, folds[rows], ratio, links, alignment.find(links.words))
        return decoys.suspects(*_features(real, decoy))

    def some(rows: Ints, count: int) -> Ints:
        return rows[np.linspace(0, len(rows) - 1, min(count, 4 * len(rows))).astype(np.int64)]

    # A decoy's sides come from one fold, so that leaving the fold out hides both.
    rows = some(np.arange(table.height), DECOYS)
    start, size = np.searchsorted(folds, folds[rows]), np.bincount(folds)[folds[rows]]
    partners = start + (rows - start + random.integers(1, size)) % size
    verdicts = like(first.take(rows), second.take(partners), rows).astype(np.int64)
    for whole, other in ((second, first), (first, second)):
        long = whole.tokens.lengths > 1
        if long.sum() >= MIN_PAIRS // 2:
            rows = some(np.flatnonzero(long), DECOYS // 2)
            cut, intact = whole.take(rows).cut(random), other.take(rows)
            found = like(intact, cut, rows) if whole is second else like(cut, intact, rows)
            verdicts[found & (verdicts == 0)] = 2
    return verdicts


class Lexicon:
    """An alignment's counts, as they are without one fold of the pairs."""

    def __init__(self, alignment: Alignment, first: Sentences, second: Sentences, folds: Ints) -> None:
        self.alignment = alignment
        self.bounds = np.searchsorted(folds[first.rows][alignment.links.source], np.arange(FOLDS + 1))
        self.size = size = int(max(first.ids.max(), second.ids.max())) + 1
        by_fold = [
            np.bincount(folds[side.rows] * size + side.ids, minlength=FOLDS * size).reshape(FOLDS, size)
            for side in (first, second)
        ]
        self.frequencies = [(each.sum(0) - each).ravel() for each in by_fold]
        self.tokens = [len(first.ids), len(second.ids)]
        self.own = np.zeros(len(alignment.counts) + 1)
        self.all = np.append(alignment.counts, 0)

    def counts(self, cells: Ints, folds: Ints) -> Floats:
        counts = np.empty(len(cells))
        bounds = np.searchsorted(folds, np.arange(FOLDS + 1))
        for fold in range(FOLDS):
            trained, asked = slice(*self.bounds[fold : fold + 2]), slice(*bounds[fold : fold + 2])
            rest, own = self.all, self.alignment.cells[trained]
            before = rest[own]
            np.subtract.at(rest, own, self.alignment.shares[trained])
            counts[asked] = rest[cells[asked]]
            rest[own] = before
        return counts.clip(min=0)


@dataclass(frozen=True)
class Observations:
    tokens: list[Sentences]
    classes: list[Ints]  # of each side's tokens: how well known the word is, and how well the other side explains it
    marks: Ints
    lengths: Floats


def _observe(
    lexicon: Lexicon, first: Side, second: Side, folds: Ints, ratio: float, links: Links, cells: Ints
) -> Observations:
    tokens = [first.tokens, second.tokens]
    ends = [links.source, links.target]
    counts = lexicon.counts(cells, folds[first.tokens.rows][links.source]) * links.nearness
    frequency = [
        known[folds[side.rows] * lexicon.size + side.ids]
        for known, side in zip(lexicon.frequencies, tokens, strict=True)
    ]
    same = np.flatnonzero(links.words >> 32 == links.words & 0xFFFFFFFF)
    classes = []
    for own, other in ((0, 1), (1, 0)):
        side, seen = tokens[own], frequency[own]
        # Model 1's probability of the word given the other side, over its probability alone.
        explained = np.bincount(ends[own], counts / (frequency[other] + 1)[ends[other]], len(side.ids))
        lift = explained / tokens[other].lengths[side.rows] * lexicon.tokens[own] / (seen + 1)
        level = (np.log(lift + 1e-9) * LS + 4 * LS).clip(0, 9 * LS).astype(np.int64)
        level[ends[own][same]] = 9 * LS + 1
        familiar = np.bincount(tokens[other].rows, frequency[other] > 2, len(folds)) / tokens[other].lengths
        band = np.searchsorted([1, 2, 4, 10, 40, 200], seen, "right")
        classes.append((level * 7 + band) * 3 + np.searchsorted([0.6, 0.9], familiar)[side.rows])
    a, b = first.characters + 3, second.characters / ratio + 3
    stretch, gap = np.log(b / a), (b - a) / np.sqrt(a + b)
    marks = (first.ending * 7 + second.ending) * 4 + first.capital * 2 + second.capital
    words = np.log(second.tokens.lengths / first.tokens.lengths)
    return Observations(
        tokens, classes, marks, np.column_stack([stretch, np.abs(stretch), gap, np.abs(gap), words, np.log(a + b)])
    )


LS = 1


def _features(real: Observations, decoy: Observations) -> list[Floats]:
    weights = [decoys.evidence(*classes) for classes in zip(real.classes, decoy.classes, strict=True)]
    marks = decoys.evidence(real.marks, decoy.marks)
    features = []
    for each in (real, decoy):
        columns = [marks[each.marks]]
        for side, classes, weight in zip(each.tokens, each.classes, weights, strict=True):
            against = weight[classes]
            total = np.bincount(side.rows, against)
            columns += [total, total / np.sqrt(side.lengths), np.bincount(side.rows, against * (side.places - 0.5))]
        features.append(np.column_stack([*columns, each.lengths]))
    return features
