"""A learning rate that is sized to the budget, be it updates or minutes."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II


@dataclass
class ScheduleConfig(FairseqDataclass):
    warmup: float = field(default=0.05, metadata={"help": "share of the budget in which the rate rises"})
    decay: float = field(default=0.65, metadata={"help": "share of the budget in which it falls to zero"})
    lr: list[float] = II("optimization.lr")


@register_lr_scheduler("budget", dataclass=ScheduleConfig)
class BudgetSchedule(FairseqLRScheduler):
    def __init__(self, cfg: ScheduleConfig, optimizer: Any) -> None:
        super().__init__(cfg, optimizer)
        self.peak, self.warmup, self.decay = cfg.lr[0], cfg.warmup, cfg.decay

    def spend(self, share: float) -> None:
        """Sets the rate for the point at which this share of the budget is spent."""
        self.optimizer.set_lr(self.peak * max(0, min(share / self.warmup, 1, (1 - share) / self.decay)))
