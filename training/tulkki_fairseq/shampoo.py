"""One-sided Shampoo for the hidden matrices, and AdamW for embeddings and vectors.

Muon replaces each gradient G by G (GᵀG)^-½, which on a CPU costs almost half as much again as the whole pass through
the model. Here that root is taken of a running mean of GᵀG, and only now and then, so a step is one matrix product.
"""

from dataclasses import dataclass, field
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor

EARLY, SETTLED = 32, 256  # steps


@dataclass
class ShampooConfig(FairseqDataclass):
    matrix_lr: float = field(default=0.01, metadata={"help": "peak rate of the matrices; --lr is that of the rest"})
    momentum: float = 0.85
    weight_decay: float = 0.0
    lr: List[float] = II("optimization.lr")  # noqa: UP006  (fairseq cannot parse list[float])
    precision: str = II("task.precision")


def inverse_root(gram: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(gram / (gram.diagonal().mean() + 1e-30))
    # The floor keeps a direction that had no gradient from getting a huge step when it first has one.
    return (vectors * (values.clamp(min=0) + 1e-3) ** -0.5) @ vectors.T  # type: ignore[no-any-return]


class Shampoo(torch.optim.AdamW):
    def __init__(self, params: list[Tensor], cfg: ShampooConfig) -> None:
        hidden = {p for p in params if p.dim() == 2 and min(p.shape) > 1 and not hasattr(p, "param_group")}
        groups = [{"params": [p for p in params if (p in hidden) == wanted]} for wanted in (False, True)]
        super().__init__(groups, cfg.lr[0], betas=(0.9, 0.98), weight_decay=cfg.weight_decay, fused=True)
        self._step_supports_amp_scaling = False  # only AdamW's part would skip a step that overflowed
        self.momentum, self.rate_ratio = cfg.momentum, cfg.matrix_lr / cfg.lr[0]
        # The squares of gradients are too small for float16.
        self.dtype = torch.bfloat16 if cfg.precision == "bfloat16" else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[1]
        step = group["steps"] = group.get("steps", 0) + 1
        rate = group["lr"] * self.rate_ratio
        for p in group["params"]:
            direction = self._direction(p, step)
            # As long as an orthogonal matrix with as many rows, which is Muon's step.
            scale = rate * len(p) ** 0.5 / (direction.norm() + 1e-30)
            p.mul_(1 - rate * group["weight_decay"]).addcmul_(direction, scale, value=-1)
            # Without a gradient, AdamW leaves it alone.
            p.grad = None
        super().step()

    def _direction(self, p: Any, step: int) -> Tensor:
        state, wide, side = self.state[p], len(p) < p.shape[1], min(p.shape)
        if not state:
            state.update(step=torch.zeros(()), velocity=torch.zeros_like(p), gram=p.new_zeros(side, side))
        # Gradients turn quickly at first, and then slowly.
        gram_every, root_every = (1, 32) if step <= EARLY else (2, 32) if step <= SETTLED else (8, 128)
        if step % gram_every == 0:
            grad = p.grad.to(self.dtype)
            state["gram"].lerp_((grad @ grad.T if wide else grad.T @ grad).float(), 0.1)
        if step.bit_count() == 1 or step % root_every == 0:
            state["root"] = inverse_root(state["gram"])
        ahead = p.grad.lerp_(state["velocity"].lerp_(p.grad, 1 - self.momentum), self.momentum).to(self.dtype)
        root = state["root"].to(self.dtype)
        return (root @ ahead if wide else ahead @ root).float()  # type: ignore[no-any-return]


@register_optimizer("shampoo", dataclass=ShampooConfig)
class FairseqShampoo(FairseqOptimizer):
    def __init__(self, cfg: ShampooConfig, params: list[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = Shampoo(params, cfg)
