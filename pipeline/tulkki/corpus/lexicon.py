"""What the rest of a corpus says of a pair: whether its words translate each other, and its lengths and ends agree.

The pairs are dealt into folds, and each is seen through the counts of the other folds. With its own counts, any
pair would look well aligned.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tulkki.corpus import text
from tulkki.corpus.aligner import Alignment, Floats, Ints, Links, Sentences
from tulkki.corpus.filters import SIDES

STEM = 4  # letters; a small corpus sees too few of an inflected word's forms
MAX_TOKENS = 100
FOLDS = 32
_ENDINGS = {"?": 2, "!": 3, ":": 4, ",": 5, ";": 6}  # 1 is any other end of a sentence, and 0 is none
_FREQUENCY_BANDS = [1, 2, 4, 10, 40, 200]
_LEVELS = 10


@dataclass(frozen=True)
class Side:
    """One side of some pairs."""

    tokens: Sentences
    characters: Floats
    ending: Ints
    lower_case: Ints  # whether it starts so

    def take(self, rows: Ints) -> "Side":
        return Side(self.tokens.take(rows), self.characters[rows], self.ending[rows], self.lower_case[rows])


def sides(table: pl.DataFrame) -> list[Side]:
    """Both share one vocabulary, so that a name is seen to be the same word."""
    words = spaced = pl.concat([table[f"{side}_words"] for side in SIDES])
    if words.gather_every(len(words) // 400 + 1).str.contains(f"[{text.UNSPACED}]").any():
        piece = rf"(\p{{Han}}|(?:[{text.UNSPACED}]\p{{M}}*){{1,2}}) ?"
        spaced = words.str.replace_all(piece, "$1 ").str.strip_chars(" ")
    split = spaced.str.split(" ").list.head(MAX_TOKENS)
    stems = split.explode().str.slice(0, STEM)
    ids = stems.cast(pl.Enum(stems.unique(maintain_order=True))).to_physical().to_numpy().astype(np.int64)
    sentences = pl.concat([table[side] for side in SIDES])
    last = sentences.str.strip_chars_end(" \"'”’“»)]").str.tail(1)
    named = last.replace_strict(_ENDINGS, default=0, return_dtype=pl.Int64).to_numpy()
    both = Side(
        Sentences(ids, split.list.len().to_numpy().astype(np.int64)),
        words.str.len_chars().to_numpy().astype(float),
        np.where(named, named, last.str.contains(r"[\p{Sentence_Terminal}…]").to_numpy()),
        sentences.str.contains(r"^\p{Ll}").to_numpy().astype(np.int64),
    )
    return [both.take(rows) for rows in np.split(np.arange(2 * table.height), 2)]


@dataclass(frozen=True)
class Observations:
    """Of some pairs. A class is a kind of observation, which means nothing until decoys show how common it is."""

    tokens: list[Sentences]
    token_classes: list[Ints]  # by side: how well known each word is, and how well the other side explains it
    pair_classes: list[Ints]
    lengths: Floats


class Lexicon:
    def __init__(self, first: Side, second: Side) -> None:
        pairs = len(first.ending)
        self.folds = np.arange(pairs) * FOLDS // pairs
        # More rounds sharpen the table, but tell noise no better.
        self._alignment = Alignment(first.tokens, second.tokens, iterations=1)
        self._counts = np.append(self._alignment.counts, 0)  # the last is for words that never met
        self._bounds = self._link_bounds(first.tokens, self._alignment.links, self.folds)
        self._words = int(max(first.tokens.ids.max(), second.tokens.ids.max())) + 1
        self._ratio = float(np.median((second.characters + 1) / (first.characters + 1)))
        stretch = self._stretch(first, second)
        tokens = [first.tokens, second.tokens]
        self._tokens = [len(side.ids) for side in tokens]
        self._frequency = [self._tally(side, np.ones(len(side.ids))) for side in tokens]
        self._endings = [
            self._tally(side, side.places * side.lengths[side.rows] > side.lengths[side.rows] - 1) for side in tokens
        ]
        self._stretches = [self._tally(side, (stretch / side.lengths)[side.rows]) for side in tokens]
        self._influence = [self._tally(side, (1 / side.lengths)[side.rows]) for side in tokens]
        self.own = self._observe(first, second, self.folds, self._alignment.links, self._alignment.cells)

    def observe(self, first: Side, second: Side, folds: Ints) -> Observations:
        """Of other pairs, in the order of their folds."""
        links = Links(first.tokens, second.tokens)
        return self._observe(first, second, folds, links, self._alignment.find(links.words))

    def _tally(self, side: Sentences, values: Floats) -> Floats:
        """For each fold and word, the sum of the word's values in the other folds."""
        sums = np.bincount(self.folds[side.rows] * self._words + side.ids, values, FOLDS * self._words)
        by_fold = sums.reshape(FOLDS, self._words)
        return np.ravel(by_fold.sum(0) - by_fold)

    def _stretch(self, first: Side, second: Side) -> Floats:
        return np.log((second.characters / self._ratio + 3) / (first.characters + 3))

    @staticmethod
    def _link_bounds(first: Sentences, links: Links, folds: Ints) -> Ints:
        return np.append(0, np.cumsum(np.bincount(folds[first.rows], links.fan, FOLDS))).astype(np.int64)

    def _counts_without_fold(self, cells: Ints, bounds: Ints) -> Floats:
        counts = np.empty(len(cells))
        for fold in range(FOLDS):
            trained, asked = slice(*self._bounds[fold : fold + 2]), slice(*bounds[fold : fold + 2])
            own = self._alignment.cells[trained]
            before = self._counts[own]
            np.subtract.at(self._counts, own, self._alignment.shares[trained])
            counts[asked] = self._counts[cells[asked]]
            self._counts[own] = before
        return counts

    def _observe(self, first: Side, second: Side, folds: Ints, links: Links, cells: Ints) -> Observations:
        tokens, ends = [first.tokens, second.tokens], [links.source, links.target]
        counts = self._counts_without_fold(cells, self._link_bounds(first.tokens, links, folds)) * links.nearness
        entries = [folds[side.rows] * self._words + side.ids for side in tokens]
        frequency = [known[entry] for known, entry in zip(self._frequency, entries, strict=True)]
        same = np.flatnonzero(links.words >> 32 == links.words & 0xFFFFFFFF)
        stretch = self._stretch(first, second)
        size = first.characters + second.characters / self._ratio + 6
        lengths = [stretch, stretch * np.sqrt(size), np.log(second.tokens.lengths / first.tokens.lengths)]
        token_classes = []
        pair_classes = [(first.ending * 7 + second.ending) * 4 + first.lower_case * 2 + second.lower_case]
        for own, other in ((0, 1), (1, 0)):
            side, entry, seen = tokens[own], entries[own], frequency[own]
            # Model 1's probability of a word given the other side, over its probability alone.
            explained = np.bincount(ends[own], counts / (frequency[other] + 1)[ends[other]], len(side.ids))
            lift = explained / tokens[other].lengths[side.rows] * self._tokens[own] / (seen + 1)
            level = (np.log(lift.clip(min=1e-9)) + 4).clip(0, _LEVELS - 1).astype(np.int64)
            level[ends[own][same]] = _LEVELS
            band = np.searchsorted(_FREQUENCY_BANDS, seen, "right")
            familiar = np.bincount(tokens[other].rows, frequency[other] > 2) / tokens[other].lengths
            token_classes.append((level * 7 + band) * 3 + np.searchsorted([0.6, 0.9], familiar)[side.rows])
            # Whether sentences tend to end in this one's last word.
            last = side.starts + side.lengths - 1
            ending = self._endings[own][entry[last]] / (seen[last] + 1e-9)
            pair_classes.append(band[last] * 5 + np.searchsorted([0.02, 0.1, 0.3, 0.6], ending))
            # Some words are always longer in translation.
            usual = self._stretches[own][entry] / (self._influence[own][entry] + 0.5)
            lengths.append(stretch - np.bincount(side.rows, usual) / side.lengths)
        signed = np.column_stack(lengths)
        return Observations(
            tokens, token_classes, pair_classes, np.column_stack([signed, np.abs(signed), np.log(size)])
        )
