"""Sentence pairs as token ids, cut into batches with no loader process and no work between epochs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tulkki_fairseq.packing import EOS, PAD, Numbers, Steps, above


class Side:
    """The sentences of one language, end to end, each with its EOS."""

    def __init__(self, ids: Numbers, lengths: Numbers) -> None:
        self.ids, self.lengths = ids, lengths
        self.starts = lengths.cumsum() - lengths

    def padded(self, rows: Numbers) -> Numbers:
        steps = np.arange(self.lengths[rows].max())
        ids = self.ids.take(self.starts[rows, None] + steps, mode="clip")
        return np.where(steps < self.lengths[rows, None], ids, PAD).astype(np.int64)


@dataclass
class Pairs:
    source: Side
    target: Side
    weights: NDArray[np.float64]

    @staticmethod
    def load(path: Path) -> Pairs:
        with np.load(path) as file:
            sides = [Side(file[side], file[f"{side}_lengths"]) for side in ("source", "target")]
            return Pairs(sides[0], sides[1], file["weights"])

    def cut(self, rows: Numbers, tokens: int) -> list[Numbers]:
        """Runs of `rows` of equal size, about `tokens` each on the longer side."""
        ends = max((side.lengths[rows].cumsum() for side in (self.source, self.target)), key=lambda ends: ends[-1])
        cuts = np.linspace(0, ends[-1], max(1, round(ends[-1] / tokens)) + 1)[1:-1]
        return [part for part in np.split(rows, np.searchsorted(ends, cuts)) if len(part)]

    def epoch(self, tokens: int) -> int:
        """About how many batches an epoch has."""
        most = max(float(side.lengths @ self.weights) for side in (self.source, self.target))
        return max(1, round(most / tokens))

    def by_length(self, rows: Numbers) -> Numbers:
        return rows[np.lexsort((self.source.lengths[rows], self.target.lengths[rows]))]

    def stream(self, tokens: int, seed: int, similar_lengths: bool) -> Iterator[Numbers]:
        """Batches without end. The seed fixes them all, so a resumed run only skips as many as it has had."""
        for epoch in count():
            random = np.random.default_rng([seed, epoch])
            # A weight of 2.5 shows a pair two or three times an epoch, by chance.
            repeats = (self.weights + random.random(len(self.weights))).astype(np.int64)
            rows = random.permutation(np.arange(len(repeats)).repeat(repeats))
            if len(rows):
                batches = self.cut(self.by_length(rows) if similar_lengths else rows, tokens)
                yield from (batches[index] for index in random.permutation(len(batches)))

    def sample(self, rows: Numbers, model: Any, steps: Steps, copies: int = 1) -> dict[str, Any]:
        """A batch as the model takes it, with each pair so many times. An empty one gets the trainer's dummy batch."""
        if not len(rows):
            return {}
        source, target = (side.padded(np.tile(rows, copies)) for side in (self.source, self.target))
        previous = np.where(target == PAD, PAD, np.roll(target, 1, axis=1))
        previous[:, 0] = EOS
        inputs, places = model.arrange(source, previous, steps)
        count = len(places) // copies
        spare = above(count, steps.tokens) - count
        return {
            "net_input": inputs,
            "places": torch.from_numpy(np.pad(places.reshape(copies, count), [(0, 0), (0, spare)])),
            "target": torch.from_numpy(np.pad(target[target != PAD][:count], (0, spare), constant_values=PAD)),
            "ntokens": count,
        }
