"""How a batch is laid out for a model: padded, or packed so that no arithmetic is spent on padding.

Outside attention, a packed batch is one flat list of tokens. For attention, its sentences are laid end to end in rows
of equal length, and a mask keeps each to itself. One gather moves between the two, and splits the heads on the way.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

PAD, EOS = 1, 2
Numbers = NDArray[np.int64]
# A model's inputs, and the row of its output that belongs to each target token.
Arranged = tuple[dict[str, Any], Numbers]


class Steps(NamedTuple):
    """Sizes are rounded up to these, because each new shape costs oneDNN a kernel, and a GPU a recording."""

    tokens: int
    row_length: int
    rows: int
    sentence_length: int
    sentences: int


CPU_STEPS, GPU_STEPS = Steps(64, 16, 2, 1, 1), Steps(512, 64, 16, 8, 64)


def above(size: int, step: int) -> int:
    """The next multiple of `step` that leaves room to spare."""
    return (size // step + 1) * step


def pad(source: Numbers, previous: Numbers, steps: Steps) -> Arranged:
    """A row for each sentence. Spare rows have EOS as their source, so that attention has something to look at."""
    sizes = steps.sentences, steps.sentence_length
    source, previous = (
        np.pad(side, [(0, -size % step) for size, step in zip(side.shape, sizes, strict=True)], constant_values=PAD)
        for side in (source, previous)
    )
    source[source[:, 0] == PAD, 0] = EOS
    inputs = {"src_tokens": torch.from_numpy(source), "prev_output_tokens": torch.from_numpy(previous)}
    return inputs, np.flatnonzero(previous != PAD)


def pack(source: Numbers, previous: Numbers, steps: Steps, heads: int) -> Arranged:
    """Gives each pair the same row on both sides. A row takes the longest pairs that are left, then the shortest."""
    sizes = np.stack([(source != PAD).sum(1), (previous != PAD).sum(1)], axis=1)
    length = above(int(sizes.max()), steps.row_length)
    order = np.argsort(-sizes.max(1))
    waiting, placed, row = deque(sizes[order].tolist()), (list[list[int]](), list[list[int]]()), 0
    while waiting:
        left = right = 0
        for end, take in ((0, waiting.popleft), (-1, waiting.pop)):
            while waiting and left + waiting[end][0] < length > right + waiting[end][1]:
                placed[end].append([row, left, right])
                size = take()
                left, right = left + size[0], right + size[1]
        row += 1
    places = np.array(placed[0] + placed[1][::-1])[order.argsort()]
    shape = above(row - 1, steps.rows), heads, length
    inputs = {
        "source": _layout(source, places[:, 0], places[:, 1], shape, steps),
        "target": _layout(previous, places[:, 0], places[:, 2], shape, steps),
    }
    return inputs, np.arange(sizes[:, 1].sum())


def _layout(side: Numbers, row: Numbers, offset: Numbers, shape: tuple[int, int, int], steps: Steps) -> dict[str, Any]:
    rows, heads, length = shape
    sentence, position = (side != PAD).nonzero()
    size = above(len(sentence), steps.tokens)
    row, column = row[sentence], offset[sentence] + position
    slots = ((row[:, None] * heads + np.arange(heads)) * length + column[:, None]).ravel()
    parts = {
        "tokens": (size, PAD, np.s_[: len(sentence)], side[sentence, position]),
        "positions": (size, 0, np.s_[: len(sentence)], position),
        "sentences": ((rows, length), -1, (row, column), sentence),
        "slot_of": (size * heads, length - 1, np.s_[: len(slots)], slots),
        "token_of": (rows * heads * length, size * heads - 1, slots, np.arange(len(slots))),
    }
    return {name: _filled(*part) for name, part in parts.items()}


def _filled(shape: Any, spare: int, at: Any, values: Numbers) -> Tensor:
    array = np.full(shape, spare)
    array[at] = values
    return torch.from_numpy(array)


class _Gather(torch.autograd.Function):
    """A gather that is one to one but for padding, so its gradient is a gather too: far cheaper than a scatter."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, index: Tensor, inverse: Tensor) -> Tensor:
        ctx.inverse = inverse
        return x.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return grad.index_select(0, ctx.inverse), None, None


def _gather(x: Tensor, index: Tensor, inverse: Tensor) -> Tensor:
    return _Gather.apply(x.reshape(len(inverse), -1), index, inverse)  # type: ignore[no-any-return]


@dataclass
class Layout:
    """Where each token of one side is, in the flat list and in the rows.

    The list ends in spare tokens and each row in a spare slot. They stand for each other in the gathers, and only
    ever meet each other in attention, so their gradients are zero.
    """

    tokens: Tensor
    positions: Tensor
    sentences: Tensor  # [rows, length]: whose token each slot holds
    slot_of: Tensor  # for each head of each token
    token_of: Tensor  # the inverse

    @property
    def heads(self) -> int:
        return len(self.slot_of) // len(self.tokens)

    def to_rows(self, x: Tensor) -> Tensor:
        """[tokens, width] to [rows × heads, length, width ÷ heads]"""
        rows, length = self.sentences.shape
        return _gather(x, self.token_of, self.slot_of).view(rows * self.heads, length, -1)

    def to_flat(self, x: Tensor) -> Tensor:
        return _gather(x, self.slot_of, self.token_of).view(len(self.tokens), -1)

    def mask(self, keys: Layout, dtype: torch.dtype, causal: bool = False) -> Tensor:
        """To add to the scores of these tokens' attention over `keys`: [rows × heads, length, length]"""
        allowed = self.sentences[:, :, None] == keys.sentences[:, None, :]
        mask = torch.full_like(allowed, -torch.inf, dtype=dtype).masked_fill_(allowed.tril() if causal else allowed, 0)
        return mask[:, None].expand(-1, self.heads, -1, -1).flatten(0, 1)
