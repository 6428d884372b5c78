"""What speakers' judgements come to."""

import math
from dataclasses import dataclass

from tulkki.leaderboard.events import Judgement, Score, Sheet

Z_95 = 1.959964


@dataclass(frozen=True)
class Verdict:
    systems: tuple[str, str]
    judge: str
    wins: int  # of the first system
    ties: int
    losses: int
    current: bool  # whether both outputs are still the ones on the board

    @property
    def share(self) -> float:
        """The first system's percentage of the sentences that were no tie."""
        return 100 * self.wins / (self.wins + self.losses) if self.wins + self.losses else 50.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval of the share, which holds for few answers too."""
        decided = self.wins + self.losses
        if not decided:
            return 0.0, 100.0
        centre = self.wins + Z_95**2 / 2
        half = Z_95 * math.sqrt(self.wins * self.losses / decided + Z_95**2 / 4)
        scale = 100 / (decided + Z_95**2)
        return max(0.0, scale * (centre - half)), min(100.0, scale * (centre + half))

    @property
    def winner(self) -> str | None:
        low, high = self.interval
        return self.systems[0] if low > 50 else self.systems[1] if high < 50 else None

    def __str__(self) -> str:
        low, high = self.interval
        first, second = self.systems
        return (
            f"{first} against {second}{f' ({self.judge})' if self.judge else ''}: "
            f"won {self.wins}, tied {self.ties}, lost {self.losses}; "
            f"{self.share:.0f}% of the decided sentences (95% interval {low:.0f} to {high:.0f})."
            f"{'' if self.current else ' An output has changed since.'}"
        )


def verdicts(sheets: list[Sheet], judgements: list[Judgement], scores: list[Score]) -> list[Verdict]:
    """One for each sheet and speaker of the table that `scores` make. Pooling would count a sentence twice."""
    here = {(score.direction, score.test, score.test_digest) for score in scores}
    outputs = {score.system: score.outputs for score in scores}
    latest = {(each.sheet, each.judge): each for each in judgements}
    return [
        Verdict(
            sheet.systems,
            each.judge,
            each.wins,
            each.ties,
            each.losses,
            current=tuple(map(outputs.get, sheet.systems)) == sheet.outputs,
        )
        for sheet in sheets
        if (sheet.direction, sheet.test, sheet.test_digest) in here and set(sheet.systems) <= set(outputs)
        for each in latest.values()
        if each.sheet == sheet.code
    ]
