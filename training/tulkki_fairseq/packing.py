"""Packed batches: no arithmetic is spent on padding.

Outside attention, a batch is one flat list of tokens. For attention, its sentences are laid end to end in rows of
equal length, and a mask keeps each to itself. One gather moves between the two, and splits the heads on the way.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tulkki_fairseq.batches import PAD

# Sizes are rounded up, because oneDNN compiles a kernel for each new shape.
TOKEN_STEP, LENGTH_STEP, ROW_STEP = 64, 16, 2


def above(size: int, step: int) -> int:
    """The next multiple of `step` that leaves room to spare."""
    return (size // step + 1) * step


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
    return _Gather.apply(x.reshape(len(inverse), -1), index, inverse)  # type: ignore[no-any-return, no-untyped-call]


class Layout:
    """Where each token of one side is, in the flat list and in the rows.

    The list ends in spare tokens and each row in a spare slot. They stand for each other in the gathers, and only
    ever meet each other in attention, so their gradients are zero.
    """

    def __init__(self, padded: Tensor, row: Tensor, offset: Tensor, rows: int, length: int, heads: int) -> None:
        sentence, position = (padded != PAD).nonzero(as_tuple=True)
        self.count, self.rows, self.length, self.heads = len(sentence), rows, length, heads
        size = above(self.count, TOKEN_STEP)
        self.tokens = torch.nn.functional.pad(padded[sentence, position], (0, size - self.count), value=PAD)
        self.positions = torch.nn.functional.pad(position, (0, size - self.count))

        row, column = row[sentence], offset[sentence] + position
        self.sentences = padded.new_full((rows, length), -1).index_put_((row, column), sentence)
        slots = ((row[:, None] * heads + torch.arange(heads, device=row.device)) * length + column[:, None]).flatten()
        self.slot_of = torch.nn.functional.pad(slots, (0, size * heads - len(slots)), value=length - 1)
        self.token_of = padded.new_full((rows * heads * length,), size * heads - 1)
        self.token_of[slots] = torch.arange(len(slots), device=row.device)

    def to_rows(self, x: Tensor) -> Tensor:
        """[tokens, width] to [rows × heads, length, width ÷ heads]"""
        return _gather(x, self.token_of, self.slot_of).view(self.rows * self.heads, self.length, -1)

    def to_flat(self, x: Tensor) -> Tensor:
        return _gather(x, self.slot_of, self.token_of).view(len(self.tokens), -1)

    def mask(self, keys: "Layout", dtype: torch.dtype, causal: bool = False) -> Tensor:
        """To add to the scores of these tokens' attention over `keys`: [rows × heads, length, length]"""
        allowed = self.sentences[:, :, None] == keys.sentences[:, None, :]
        mask = torch.full_like(allowed, -torch.inf, dtype=dtype).masked_fill_(allowed.tril() if causal else allowed, 0)
        return mask.repeat_interleave(self.heads, dim=0)


def pack(source: Tensor, target: Tensor, heads: int) -> tuple[Layout, Layout]:
    """Gives each pair the same row on both sides: the first that it fits, longest pair first."""
    sizes = torch.stack([(source != PAD).sum(1), (target != PAD).sum(1)], dim=1).cpu().numpy()
    length = above(int(sizes.max()), LENGTH_STEP)
    used = np.zeros_like(sizes)
    places = np.zeros((len(sizes), 3), np.int64)
    for pair in np.argsort(-sizes.max(1)):
        row = (used + sizes[pair] < length).all(1).argmax()
        places[pair] = row, *used[row]
        used[row] += sizes[pair]
    rows = above(int(places[:, 0].max()), ROW_STEP)
    row_of, source_offset, target_offset = torch.from_numpy(places).to(source.device).unbind(1)
    return (
        Layout(source, row_of, source_offset, rows, length, heads),
        Layout(target, row_of, target_offset, rows, length, heads),
    )
