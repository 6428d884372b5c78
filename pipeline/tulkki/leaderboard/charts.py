"""Where things go in the charts. The templates draw them, as SVG that needs no script."""

import math
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT = 400, 220
LEFT, RIGHT, TOP, BOTTOM = 40, 22, 18, 40


class Point(NamedTuple):
    x: float
    y: float
    note: str = ""


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Chart:
    """Everything is in the picture's own units."""

    lines: dict[str, list[Point]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    events: list[Tick]

    width, height = WIDTH, HEIGHT
    left, right, top, bottom = LEFT, WIDTH - RIGHT, TOP, HEIGHT - BOTTOM


def round_ticks(low: float, high: float) -> list[float]:
    """A few round values, from at most `low` to at least `high`."""
    rough = (high - low) / 5 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(round(high / step, 6)), first + 1) + 1)]


def line_chart(
    lines: dict[str, list[Point]], x_ticks: list[Tick] | None = None, events: list[Tick] | None = None
) -> Chart | None:
    """None where there is nothing to draw."""
    lines = {name: kept for name, line in lines.items() if (kept := [each for each in line if math.isfinite(each.y)])}
    if not lines:
        return None
    xs, ys = [each.x for line in lines.values() for each in line], [each.y for line in lines.values() for each in line]
    x_ticks = x_ticks or [Tick(value, f"{value:,g}") for value in round_ticks(0, max(xs))]
    y_values = round_ticks(min(0, *ys), max(ys))
    xs += [tick.at for tick in x_ticks]
    start, span = min(xs), max(xs) - min(xs)

    def x(value: float) -> float:
        return round(LEFT + (WIDTH - LEFT - RIGHT) * ((value - start) / span if span else 0.5), 1)

    def y(value: float) -> float:
        return round(TOP + (HEIGHT - TOP - BOTTOM) * (y_values[-1] - value) / (y_values[-1] - y_values[0]), 1)

    return Chart(
        {name: [Point(x(each.x), y(each.y), each.note) for each in line] for name, line in lines.items()},
        [Tick(x(tick.at), tick.label) for tick in x_ticks],
        [Tick(y(value), f"{value:g}") for value in y_values],
        [Tick(x(event.at), event.label) for event in events or []],
    )
