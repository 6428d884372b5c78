"""A word aligner: IBM model 1, trained in both directions at once so that the two agree (Liang et al., 2006).

It knows only token ids, so it serves word stems and subword pieces alike. Memory grows with the number of links,
which is the sum over pairs of their two lengths' product: about 60 bytes each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

DIAGONAL = 3.0  # how much a link prefers the same place in both sentences
UNALIGNED = 1e-3  # the weight of having no counterpart
RARE = 10  # added to frequencies, so that a rare word does not claim all that stands beside it


@dataclass(frozen=True)
class Sentences:
    """Token ids, end to end."""

    ids: Ints
    lengths: Ints

    @staticmethod
    def of(sentences: Sequence[Sequence[int]]) -> Sentences:
        return Sentences(
            np.fromiter(chain.from_iterable(sentences), np.int64), np.fromiter(map(len, sentences), np.int64)
        )

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def rows(self) -> Ints:
        """Each token's sentence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def places(self) -> Floats:
        """How far into its sentence each token is, from 0 to 1."""
        return (np.arange(len(self.ids)) - self.starts[self.rows] + 0.5) / self.lengths[self.rows]

    def take(self, rows: Ints, lengths: Ints | None = None) -> Sentences:
        """These sentences, or their first so many tokens."""
        lengths = self.lengths[rows] if lengths is None else lengths
        return Sentences(self.ids[ranges(self.starts[rows], lengths)], lengths)


class Links:
    """Each token of the first side beside the tokens of the second side that are nearest to its place.

    `window` is how many of each second sentence's tokens are linked to. No sentence is empty.
    """

    def __init__(self, first: Sentences, second: Sentences, window: Ints) -> None:
        self.ids = first.ids, second.ids
        lengths, self.fan = second.lengths[first.rows], window[first.rows]
        skipped = (first.places * lengths - self.fan / 2).round().astype(np.int64).clip(0, lengths - self.fan)
        self.starts = np.cumsum(self.fan) - self.fan
        self.target = ranges(second.starts[first.rows] + skipped, self.fan).astype(np.int32)
        ours, theirs = ((DIAGONAL * side.places).astype(np.float32) for side in (first, second))
        self.nearness = np.exp(-np.abs(self.of_first(ours) - self.of_second(theirs)))

    def of_first[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        return values.repeat(self.fan)

    def of_second[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        return values.take(self.target)  # type: ignore[no-any-return]

    def sum_by_first(self, values: Singles) -> Singles:
        return np.add.reduceat(values, self.starts)

    def sum_by_second(self, values: Singles) -> Singles:
        return np.bincount(self.target, values, len(self.ids[1])).astype(np.float32)

    def shares(self, together: Singles, frequency: list[Singles]) -> Singles:
        """The product of the two directions' posteriors, given how much each link's two words keep together."""
        ours, theirs = (known[ids] for known, ids in zip(frequency, self.ids, strict=True))
        weight = together * self.nearness / (self.of_first(ours + RARE) + self.of_second(theirs))
        backward, forward = self.sum_by_first(weight) + UNALIGNED, self.sum_by_second(weight) + UNALIGNED
        return np.asarray(weight * weight / (self.of_first(backward) * self.of_second(forward)))


class Alignment:
    """How often each source word is expected to translate each target word."""

    def __init__(self, source: Sentences, target: Sentences, iterations: int = 3) -> None:
        whole = np.flatnonzero(source.lengths * target.lengths)
        links = Links(source.take(whole), target.take(whole), target.lengths[whole])
        # A cell is two words that share a pair somewhere.
        words, cells = np.unique(
            links.of_first(links.ids[0] << 32) | links.of_second(links.ids[1]), return_inverse=True
        )
        self.source, self.target = words >> 32, words & 0xFFFFFFFF
        # Starting from how much two words keep together saves the first rounds of a uniform start.
        self.counts = np.bincount(cells, links.nearness)
        frequency = [frequencies(ids) for ids in links.ids]
        for _ in range(iterations):
            self.counts = np.bincount(cells, links.shares(self.counts.astype(np.float32)[cells], frequency))


def frequencies(ids: Ints, words: int = 0) -> Singles:
    return np.bincount(ids, minlength=words).astype(np.float32)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
