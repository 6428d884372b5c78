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

DIAGONAL = 3.0  # how much a link prefers the same place in both sentences
UNALIGNED = 1e-3  # the weight of having no counterpart
RARE = 10  # added to frequencies, so that a rare word does not claim all that stands beside it


@dataclass(frozen=True)
class Sentences:
    """Token ids, end to end."""

    ids: Ints
    lengths: Ints

    @staticmethod
    def of(sentences: Sequence[Sequence[int]]) -> "Sentences":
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

    def take(self, rows: Ints, lengths: Ints | None = None) -> "Sentences":
        """These sentences, or their first so many tokens."""
        lengths = self.lengths[rows] if lengths is None else lengths
        return Sentences(self.ids[ranges(self.starts[rows], lengths)], lengths)


class Links:
    """Each source token beside each target token of its pair, in the pairs' order."""

    def __init__(self, source: Sentences, target: Sentences) -> None:
        self.fan = target.lengths[source.rows]
        self.source = np.repeat(np.arange(len(source.ids)), self.fan)
        self.target = ranges(target.starts[source.rows], self.fan)
        self.words = np.repeat(source.ids << 32, self.fan) | target.ids[self.target]
        distance = np.abs(np.repeat(source.places, self.fan) - target.places[self.target])
        self.nearness = np.exp(-DIAGONAL * distance.astype(np.float32))


class Alignment:
    """How often each source word is expected to translate each target word."""

    def __init__(self, source: Sentences, target: Sentences, iterations: int = 3) -> None:
        self.links = links = Links(source, target)
        # A cell is two words that share a pair somewhere.
        self.words, self.cells = _distinct(links.words)
        self.source, self.target = self.words >> 32, self.words & 0xFFFFFFFF
        # Starting from how much two words keep together saves the first rounds of a uniform start.
        self.counts = np.bincount(self.cells, links.nearness, len(self.words))
        frequency = np.bincount(source.ids)[self.source] + np.bincount(target.ids)[self.target] + RARE
        for _ in range(iterations):
            weight = (self.counts / frequency)[self.cells] * links.nearness
            forward = np.bincount(links.target, weight, len(target.ids)) + UNALIGNED
            backward = np.bincount(links.source, weight, len(source.ids)) + UNALIGNED
            # The product of the two directions' posteriors.
            self.shares = weight * weight / (forward[links.target] * np.repeat(backward, links.fan))
            self.counts = np.bincount(self.cells, self.shares, len(self.words))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def _distinct(words: Ints) -> tuple[Ints, Ints]:
    """np.unique with its inverse. Sorting values is several times as fast as argsort, so each carries its place."""
    width = int((words & 0xFFFFFFFF).max(initial=0)) + 1
    bits = len(words).bit_length()
    packed = (words >> 32) * width + (words & 0xFFFFFFFF)
    if int(packed.max(initial=0)).bit_length() + bits > 63:
        return np.unique(words, return_inverse=True)
    packed = np.sort(packed << bits | np.arange(len(words)))
    order, ordered = packed & (1 << bits) - 1, packed >> bits
    new = np.diff(ordered, prepend=-1) != 0
    places = np.empty_like(order)
    places[order] = np.cumsum(new) - 1
    return words[order[new]], places
