"""A user's verdicts on single pairs. They are matched by text, so they survive a source that is sorted or grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tulkki.corpus.normalise import normalise
from tulkki.corpus.readers import naming
from tulkki.corpus.readers import table as tables
from tulkki.corpus.readers.layout import TITLE_ROWS
from tulkki.corpus.spelling import Rules
from tulkki.corpus.spreadsheet import unguarded
from tulkki.errors import UserError
from tulkki.languages import Pair, base_code
from tulkki.settings.base import suggestion

ACTIONS = ["keep", "drop", "mend"]


@dataclass(frozen=True)
class Correction:
    place: str
    action: str
    old: tuple[str, str]
    new: tuple[str, str]


def read(path: Path, pair: Pair, rules: list[Rules]) -> list[Correction]:
    corrections = []
    for place, cells in _rows(path, pair):
        action = cells.get("action", "").strip().lower()
        if not action:
            continue
        if action not in ACTIONS:
            raise UserError(f"{place}: unknown action {action!r}. {suggestion(action, ACTIONS)}")
        (first, new_first), (second, new_second) = (
            normalise([unguarded(cells.get(name, "")) for name in (code, f"new_{code}")], spelling)
            for code, spelling in zip(pair, rules, strict=True)
        )
        if (action == "mend") != bool(new_first or new_second):
            raise UserError(
                f"{place}: the action mend, and no other, takes new text, "
                f"in a column new_{pair.first} or new_{pair.second}."
            )
        new = (new_first or first, new_second or second)
        if action != "drop" and not all(new):
            raise UserError(f"{place}: a pair with an empty side cannot be kept. Mend that side.")
        corrections.append(Correction(place, action, (first, second), new))
    return corrections


def _rows(path: Path, pair: Pair) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells by their columns' names. A workbook's sheets without those names are notes."""
    headed = []
    for name, grid in tables.grids(path).items():
        rows = [(number, row) for number, row in enumerate(grid, 1) if any(cell.strip() for cell in row)]
        headers = [[_column(cell, pair) for cell in row] for _, row in rows[:TITLE_ROWS]]
        start = next((at for at, header in enumerate(headers) if {"action", *pair} <= set(header)), None)
        headed += [start is not None] if rows else []
        if start is not None:
            yield from (
                (f"{name}, row {n}", dict(zip(headers[start], row, strict=False))) for n, row in rows[start + 1 :]
            )
    if headed and not any(headed):
        raise UserError(
            f"{path} needs a row at the top that names its columns: action, {pair.first} and {pair.second}, "
            f"and to mend pairs also new_{pair.first} or new_{pair.second}."
        )


def _column(heading: str, pair: Pair) -> str:
    name = heading.strip().lower()
    new = "new_" if name.startswith(("new_", "new ", "new-")) else ""
    name = name[len(new) :]
    return new + (naming.in_heading(name, pair) or base_code(name) or name)


def apply(table: pl.DataFrame, corrections: list[Correction]) -> pl.DataFrame:
    """Mends the text, and adds each pair's `action` and the place of its `correction`. The last one of a pair holds."""
    columns = ("first", "second", "new_first", "new_second", "action", "correction")
    rows = {each.old: (*each.old, *each.new, each.action, each.place) for each in corrections}
    if not rows:
        return table.with_columns(action=pl.lit(None, pl.String), correction=pl.lit(None, pl.String))
    given = pl.DataFrame(list(rows.values()), schema=dict.fromkeys(columns, pl.String), orient="row")
    return (
        table.join(given, on=["first", "second"], how="left", maintain_order="left")
        .with_columns(first=pl.coalesce("new_first", "first"), second=pl.coalesce("new_second", "second"))
        .drop("new_first", "new_second")
    )
