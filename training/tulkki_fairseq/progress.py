"""How far a run has come, and when it should check, wind down and stop."""

import math
from dataclasses import dataclass, field

CHECKS = 12  # of the dev set, over a whole budget
LONGEST_GAP = 500  # updates between checks, unless an epoch is longer
LEAST_GAP = 20  # times the dev set's tokens, so that checks take about 2% of a run at most
PATIENCE = 4  # checks
WIND_DOWN = 1.15
LATEST_DOUBLING = 0.5  # of the budget


@dataclass
class Progress:
    max_updates: int | None
    max_seconds: float | None
    stop_early: bool
    twice_from: float = math.inf  # the update from which each batch passes twice
    updates: int = 0
    seconds: float = 0
    tokens: int = 0
    horizon: float = 1  # the share of the budget at which the run ends
    loss_since_check: float = 0
    curve: list[dict[str, float]] = field(default_factory=list)

    def spent(self, ahead: float = 0) -> float:
        """The share of the budget that is gone, `ahead` updates from now."""
        if self.max_seconds:
            return (self.seconds + ahead * self.seconds / max(1, self.updates)) / self.max_seconds
        return (self.updates + ahead) / (self.max_updates or 1)

    def copies(self) -> int:
        """Of the next batch. A run that would be mostly over before the second could help is spared its cost."""
        foreseeable = self.updates == self.twice_from or not self.max_seconds
        if foreseeable and self.spent(ahead=self.twice_from - self.updates) > LATEST_DOUBLING:
            self.twice_from = math.inf
        return 2 if self.updates >= self.twice_from else 1

    def seconds_left(self) -> float:
        if self.max_seconds:
            return max(0, self.max_seconds * self.horizon - self.seconds)
        done, whole = (
            each + max(0, each - self.twice_from) for each in (self.updates, (self.max_updates or 1) * self.horizon)
        )
        return self.seconds * max(0, whole / done - 1)

    @property
    def finished(self) -> bool:
        return self.spent() >= self.horizon

    @property
    def last_check(self) -> dict[str, float]:
        return self.curve[-1] if self.curve else {"updates": 0, "spent": 0, "tokens": 0}

    def check_due(self, epoch: int, dev_tokens: int) -> bool:
        last = self.last_check
        late = self.spent() - last["spent"] >= 1 / CHECKS or self.updates - last["updates"] >= max(LONGEST_GAP, epoch)
        return self.finished or (late and self.tokens - last["tokens"] >= LEAST_GAP * dev_tokens)

    def checked(self, dev_loss: float, dev_accuracy: float) -> bool:
        """Notes a check, and says whether it is the best so far.

        Accuracy decides. On little data the loss turns upward long before translations stop improving.
        """
        train_loss = self.loss_since_check / (self.tokens - self.last_check["tokens"])
        self.loss_since_check = 0
        point = {"updates": self.updates, "seconds": self.seconds, "tokens": self.tokens, "spent": self.spent()}
        self.curve.append(point | {"train_loss": train_loss, "dev_loss": dev_loss, "dev_accuracy": dev_accuracy})
        accuracies = [each["dev_accuracy"] for each in self.curve]
        losses = [each["dev_loss"] for each in self.curve]
        last_gain = max(accuracies.index(max(accuracies)), losses.index(min(losses)))
        if self.stop_early and len(self.curve) - last_gain > PATIENCE:
            # Much of the quality comes as the rate falls to zero, so the schedule is shortened, not cut off.
            self.horizon = min(self.horizon, self.spent() * WIND_DOWN)
        return dev_accuracy == max(accuracies)
