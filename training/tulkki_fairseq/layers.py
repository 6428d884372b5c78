"""The small parts that every architecture shares."""

from functools import lru_cache

import torch
from torch import Tensor, nn

POOL = 1 << 22
RAMP_EPOCHS, RAMP_STEPS = 8, 8


def compute_dtype(x: Tensor) -> torch.dtype:
    device = x.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype


def shared_embedding(pieces: int, width: int) -> nn.Embedding:
    """One table for the source, the target and the output layer."""
    embedding = nn.Embedding(pieces, width)
    # With the usual, larger start, a new model predicts the piece that it has just read.
    nn.init.normal_(embedding.weight, std=0.4 * width**-0.5)
    embedding.weight.param_group = "embedding"  # type: ignore[attr-defined]
    return embedding


@torch.no_grad()
def start_from(embedding: nn.Embedding, vectors: Tensor) -> None:
    """Turns each embedding the way of its vector, if it has one."""
    table, lengths = embedding.weight, vectors.norm(dim=1, keepdim=True)
    table.copy_(torch.where(lengths > 0, vectors / lengths * table.norm(dim=1, keepdim=True), table))


@lru_cache(maxsize=2)
def _masks(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(POOL, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


class Dropout(nn.Dropout):
    """On a CPU, drawing a mask costs as much as a matrix product. A random slice of one long mask is free."""

    keep: Tensor

    def __init__(self, rate: float) -> None:
        super().__init__(rate)
        self.full = rate
        # A recorded GPU step follows the ramp only if the rate is in a tensor.
        self.register_buffer("keep", torch.tensor(1.0 - rate), persistent=False)

    def ramp(self, epochs: float) -> None:
        """Nothing is learned by heart in the first epochs, where dropout would only slow a short run down."""
        rate = self.full * min(1, int(epochs / RAMP_EPOCHS * RAMP_STEPS) / RAMP_STEPS)
        if rate != self.p:
            self.p = rate
            self.keep.fill_(1 - rate)

    def forward(self, x: Tensor) -> Tensor:
        if self.training and self.full and x.is_cuda:
            return x * torch.rand_like(x).lt_(self.keep).div_(self.keep)
        if not (self.training and self.p and x.numel() < POOL // 2):
            return super().forward(x)
        start = int(torch.randint(POOL - x.numel(), ()))
        return x * _masks(self.p, x.dtype)[start : start + x.numel()].view(x.shape)
