"""RMSprop, which fairseq lacks."""

from dataclasses import dataclass
from typing import List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II


@dataclass
class RmspropConfig(FairseqDataclass):
    rmsprop_decay: float = 0.95
    weight_decay: float = 0.0
    lr: List[float] = II("optimization.lr")  # noqa: UP006  (fairseq cannot parse list[float])


@register_optimizer("rmsprop", dataclass=RmspropConfig)
class Rmsprop(FairseqOptimizer):
    def __init__(self, cfg: RmspropConfig, params: list[torch.Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = torch.optim.RMSprop(params, cfg.lr[0], alpha=cfg.rmsprop_decay, weight_decay=cfg.weight_decay)
