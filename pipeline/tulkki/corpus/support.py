"""How well the other side of a pair explains each word, by IBM model 1 in both directions.

The pairs are dealt into folds, and each is seen through the counts of the other folds. With its own counts, any
pair would look well aligned. This is one round of `aligner`, made for millions of links: counts lie in a hash
table, so nothing is sorted, and the work goes fold by fold, so it stays in the processor's cache.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tulkki.corpus.aligner import Ints, Links, Sentences, Singles, frequencies

FOLDS = 32
MANY_LINKS = 2_000_000


@dataclass(frozen=True)
class Pairs:
    """In the order of their folds."""

    first: Sentences
    second: Sentences
    folds: Ints

    def by_fold(self) -> Iterator[tuple[Sentences, Sentences]]:
        bounds = np.searchsorted(self.folds, np.arange(FOLDS + 1))
        for start, end in pairwise(bounds):
            yield self.first.take(np.arange(start, end)), self.second.take(np.arange(start, end))


@dataclass(frozen=True)
class Support:
    """For each token of one side."""

    explained: Singles  # the sum of its probabilities, given each word of the other side
    repeated: NDArray[np.bool_]  # whether the other side has the same word, as it has a name


class _Cells:
    """A hash table with linear probing, which gives a cell to each two words that share a pair."""

    FREE = -1

    def __init__(self, corpus: Pairs, words: int) -> None:
        self._narrow = corpus.first.lengths @ corpus.second.lengths > MANY_LINKS
        links = int(corpus.first.lengths @ self.window(corpus.second.lengths))
        self.hashes = np.random.default_rng(0).integers(-(2**31), 2**31, words, np.int32)
        self.keys = np.full(1 << (links * 5 // 4).bit_length(), self.FREE, np.int32)

    def window(self, lengths: Ints) -> Ints:
        """How many of a sentence's tokens are linked to. A large corpus can do without far ones, which weigh little."""
        return np.minimum(lengths, 6 + lengths // 3) if self._narrow else lengths

    def find(self, keys: NDArray[np.int32], claim: bool) -> NDArray[np.int32]:
        """Without `claim`, words that never met get a free cell, whose count is 0."""
        mask = len(self.keys) - 1
        cells = keys & mask
        waiting = np.flatnonzero(self.keys.take(cells) != keys)
        tried, keys = cells[waiting], keys[waiting]
        while len(waiting):
            free = self.keys.take(tried) == self.FREE
            if claim:
                self.keys[tried[free]] = keys[free]
            taken = self.keys.take(tried) != keys
            moving = np.flatnonzero(taken if claim else taken & ~free)
            waiting, tried, keys = waiting[moving], (tried[moving] + 1) & mask, keys[moving]
            cells[waiting] = tried
        return cells

    def numbers(self) -> NDArray[np.int32]:
        """A number from 1 for each cell in use, and 0 for the rest. Counts that lie close are sooner reached."""
        used = self.keys != self.FREE
        return np.asarray(np.cumsum(used, dtype=np.int32) * used)


class _Links(Links):
    """With a cell for each link."""

    def __init__(self, first: Sentences, second: Sentences, cells: _Cells, claim: bool = False) -> None:
        super().__init__(first, second, cells.window(second.lengths))
        # A difference, so that all the links between a word and itself share a key.
        keys = self.of_first(cells.hashes[first.ids]) - self.of_second(cells.hashes[second.ids])
        self.same = np.flatnonzero(keys == 0)
        self.cells = cells.find(keys, claim)

    def renumber(self, numbers: NDArray[np.int32]) -> Self:
        self.cells = numbers.take(self.cells)
        return self

    def support(self, counts: Singles, frequency: list[Singles]) -> list[Support]:
        ours, theirs = (np.reciprocal(known[ids] + 1) for known, ids in zip(frequency, self.ids, strict=True))
        weight = counts.take(self.cells) * self.nearness
        repeated = [np.zeros(len(ids), bool) for ids in self.ids]
        repeated[0][np.searchsorted(self.starts, self.same, "right") - 1] = True
        repeated[1][self.target[self.same]] = True
        return [
            Support(self.sum_by_first(weight * self.of_second(theirs)), repeated[0]),
            Support(self.sum_by_second(weight * self.of_first(ours)), repeated[1]),
        ]


def support(corpus: Pairs, others: list[Pairs], words: int) -> list[list[Support]]:
    """By side, for the corpus and then for each set of other pairs. Word ids are below `words`."""
    cells = _Cells(corpus, words)
    folds = [_Links(*fold, cells, claim=True) for fold in corpus.by_fold()]
    frequency = [frequencies(side.ids, words) for side in (corpus.first, corpus.second)]
    numbers = cells.numbers()
    counts = np.zeros(numbers.max() + 1, np.float32)
    for fold in folds:
        fold.renumber(numbers)
        np.add.at(counts, fold.cells, fold.nearness)
    shares = [fold.shares(counts.take(fold.cells), frequency) for fold in folds]
    counts[:] = 0
    for fold, share in zip(folds, shares, strict=True):
        np.add.at(counts, fold.cells, share)

    found = []
    for fold, share, *asked in zip(folds, shares, *(each.by_fold() for each in others), strict=True):
        before = counts.take(fold.cells)
        np.subtract.at(counts, fold.cells, share)
        rest = [known - frequencies(ids, words) for known, ids in zip(frequency, fold.ids, strict=True)]
        links = [fold, *(_Links(first, second, cells).renumber(numbers) for first, second in asked)]
        found.append([each.support(counts, rest) for each in links])
        counts.put(fold.cells, before)
    return [[_joined(side) for side in zip(*pairs, strict=True)] for pairs in zip(*found, strict=True)]


def _joined(parts: tuple[Support, ...]) -> Support:
    return Support(
        np.concatenate([each.explained for each in parts]), np.concatenate([each.repeated for each in parts])
    )
