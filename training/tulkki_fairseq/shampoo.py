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
    values, vectors = torch.linalg.eigh(gram / (gram.diagonal(0, 1, 2).mean(1)[:, None, None] + 1e-30))
    # The floor keeps a direction that had no gradient from getting a huge step when it first has one.
    return (vectors * (values[:, None].clamp(min=0) + 1e-3) ** -0.5) @ vectors.mT  # type: ignore[no-any-return]


class Shampoo(torch.optim.AdamW):
    def __init__(self, params: list[Tensor], cfg: ShampooConfig) -> None:
        # Matrices of one shape are a group, and take their step together. The first group is AdamW's.
        groups: dict[object, list[Tensor]] = {None: []}
        for p in params:
            hidden = p.dim() == 2 and min(p.shape) > 1 and not hasattr(p, "param_group")
            groups.setdefault(p.shape if hidden else None, []).append(p)
        options: dict[str, Any] = {"betas": (0.9, 0.98), "weight_decay": cfg.weight_decay, "fused": True}
        super().__init__([{"params": each} for each in groups.values()], cfg.lr[0], **options)
        self._step_supports_amp_scaling = False  # only AdamW's part would skip a step that overflowed
        self.momentum, self.rate_ratio = cfg.momentum, cfg.matrix_lr / cfg.lr[0]
        # The squares of gradients are too small for float16.
        self.dtype = torch.bfloat16 if cfg.precision == "bfloat16" else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups[1:]:
            matrices, rate = group["params"], group["lr"] * self.rate_ratio
            group["steps"] = group.get("steps", 0) + 1
            direction = self._direction(
                self.state[matrices[0]], torch.stack([p.grad for p in matrices]), group["steps"]
            )
            # As long as an orthogonal matrix with as many rows, which is Muon's step.
            direction *= rate * direction.shape[1] ** 0.5 / (direction.norm(dim=(1, 2), keepdim=True) + 1e-30)
            if group["weight_decay"]:
                torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_sub_(matrices, direction.unbind())
            for p in matrices:
                p.grad = None  # without a gradient, AdamW leaves it alone
        super().step()

    def _direction(self, state: dict[str, Tensor], grad: Tensor, step: int) -> Tensor:
        """grad [matrices, rows, columns]"""
        wide, side = grad.shape[1] < grad.shape[2], min(grad.shape[1:])
        if not state:
            gram = grad.new_zeros(len(grad), side, side)
            state.update(step=torch.zeros(()), velocity=torch.zeros_like(grad), gram=gram)
        # Gradients turn quickly at first, and then slowly.
        gram_every, root_every = (1, 32) if step <= EARLY else (2, 32) if step <= SETTLED else (8, 128)
        if step % gram_every == 0:
            short = grad.to(self.dtype)
            state["gram"].lerp_((short @ short.mT if wide else short.mT @ short).float(), 0.1)
        if step.bit_count() == 1 or step % root_every == 0:
            state["root"] = inverse_root(state["gram"])
        ahead = grad.lerp_(state["velocity"].lerp_(grad, 1 - self.momentum), self.momentum).to(self.dtype)
        root = state["root"].to(self.dtype)
        return (root @ ahead if wide else ahead @ root).float()


@register_optimizer("shampoo", dataclass=ShampooConfig)
class FairseqShampoo(FairseqOptimizer):
    def __init__(self, cfg: ShampooConfig, params: list[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = Shampoo(params, cfg)

    # fairseq does these two a tensor at a time, which on a GPU takes as long as the model's own pass.
    def multiply_grads(self, c: float) -> None:
        torch._foreach_mul_([p.grad for p in self.params if p.grad is not None], float(c))

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: None = None) -> Tensor:
        return torch.nn.utils.clip_grad_norm_(list(self.params), max_norm or torch.inf)
