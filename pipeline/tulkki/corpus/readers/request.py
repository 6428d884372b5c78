"""What every reader is asked for, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import polars as pl

from tulkki.corpus.readers.text import MAX_CHARACTERS, one_line, too_long
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings.sources import Columns

# The line or row number, the pair's first language, and its second.
Row = tuple[int, str, str]


@dataclass(frozen=True)
class Request:
    pair: Pair
    columns: Columns | None = None
    encoding: str | None = None
    # Whether two columns that nothing tells apart are taken in the pair's order, with a notice, or refused.
    assume_order: bool = False
    # The language, where only one is wanted. A table then gives that column as both sides.
    only: str | None = None
    sheets: list[str] | None = None


class NotForThisPair(UserError):
    """A sound file with nothing for the pair. Alone it is a mistake; in a folder or an archive it is passed over."""


class OtherLanguages(NotForThisPair):
    def __init__(self, name: str, found: Iterable[str], pair: Pair) -> None:
        self.found = sorted(set(found))
        held = ", ".join(self.found) or "no language"
        super().__init__(f"{name} holds {held}, not {pair}. Add it to the pair that it is for.")


def pairs(name: str, numbers: pl.Series, first: pl.Series, second: pl.Series) -> pl.DataFrame:
    for side in (first, second):
        if (over := side.str.len_chars() > MAX_CHARACTERS).any():
            raise too_long(f"{name}, row {numbers.filter(over)[0]:,}")
    origin = one_line(pl.Series([f"{name}:"]))[0] + numbers.cast(pl.String)
    return pl.DataFrame({"first": one_line(first), "second": one_line(second), "origin": origin})


def from_rows(name: str, rows: Iterable[Row]) -> pl.DataFrame:
    remaining, frames = iter(rows), list[pl.DataFrame]()
    while (batch := list(islice(remaining, 20_000))) or not frames:
        numbers, first, second = ([row[index] for row in batch] for index in range(3))
        sides = pl.Series(first, dtype=pl.String), pl.Series(second, dtype=pl.String)
        frames.append(pairs(name, pl.Series(numbers, dtype=pl.Int64), *sides))
    return pl.concat(frames)


def with_references(frame: pl.DataFrame, column: str, references: list[pl.Series]) -> pl.DataFrame:
    """Adds further translations of one side, after any that the frame has."""
    name = f"more_{column}"
    more = pl.DataFrame({str(index): one_line(lines) for index, lines in enumerate(references)})
    frame = frame.with_columns(_added=more.select(pl.concat_list(pl.all())).to_series())
    return frame.with_columns(pl.concat_list(c for c in (name, "_added") if c in frame).alias(name)).drop("_added")
