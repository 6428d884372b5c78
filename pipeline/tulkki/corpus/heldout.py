"""Dev and test sets: carving them where a pair has none, and reading them as they are."""

from pathlib import Path

import polars as pl

from tulkki.corpus import text
from tulkki.corpus.families import families
from tulkki.corpus.filters import SIDES
from tulkki.corpus.readers import delimited, naming
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.text import one_line
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.store import replacing

MAX_SENTENCES = 1000
MIN_CORPUS = 20  # a smaller corpus is all needed for training
NO_PAIRS = pl.DataFrame(schema=dict.fromkeys(SIDES, pl.String))


def carved_size(pairs: int) -> int:
    """A twentieth of the corpus; of a tiny one, up to a tenth."""
    return 0 if pairs < MIN_CORPUS else min(MAX_SENTENCES, max(pairs // 20, min(pairs // 10, 20)))


def carve(table: pl.DataFrame, splits: list[str]) -> dict[str, pl.DataFrame]:
    """Chooses by the key of the first language alone, so that pairs which share their English agree."""
    size = carved_size(table.height)
    if not size:
        return {}
    key, length = pl.col("first_key"), pl.col("first_words").str.count_matches(" ", literal=True) + 1
    whole = text.ends_sentence(pl.col("first")) & (length >= 4)
    candidates = (
        table.select(
            key, row=pl.int_range(pl.len()), rank=pl.when(whole).then(0).when(length >= 3).then(1).otherwise(2)
        )
        .with_columns(family=families(table["first_words"], table["first_key"], table["second_key"]))
        .unique("first_key", keep="first", maintain_order=True)
        .with_columns(members=pl.len().over("family"))
    )
    # A family too large to hold out whole is split, and only when nothing else is left, as in text from templates.
    large = pl.col("members") > max(2, size // 10)
    candidates = candidates.with_columns(
        rank=pl.when(large).then("rank").otherwise(pl.col("rank").min().over("family")),
        # A family's smallest key would favour large families; its remainder does not.
        lot=pl.when(large).then(key).otherwise(key.min().over("family")) % 2**32,
    )
    # Where whole sentences are few, as in interface text, training keeps two thirds of them.
    candidates = candidates.sort(large, pl.col("lot") > 2**32 // 3, "rank", "lot", "first_key")
    carved = {}
    for split in splits:
        side = pl.col("lot") % 2 == ("dev", "test").index(split)
        chosen = candidates.filter(side).head(size)
        chosen = candidates.filter(side & pl.col("lot").is_in(chosen["lot"].implode()))
        if chosen.height:
            carved[split] = table.select(SIDES)[chosen["row"]]
    return carved


def write_carved(table: pl.DataFrame, path: Path) -> None:
    # The pair's lock is held, so any draft is what a killed build left among the user's files.
    for old in path.parent.glob(f".{path.name}.*.draft"):
        old.unlink()
    with replacing(path) as draft:
        table.write_csv(draft, separator="\t", include_header=False, quote_style="never")


def read_carved(path: Path, pair: Pair) -> pl.DataFrame:
    """Two columns with a tab between, as they were written or as a spreadsheet saves them. No cell is trimmed."""
    rows = []
    for number, cells in enumerate(delimited.read(File.at(path), None, "\t").rows(), 1):
        if "".join(cells).strip():
            if len(cells) < 2 or "".join(cells[2:]).strip():
                raise UserError(f"{path}, line {number} needs two sentences with one tab between them. Mend that line.")
            rows.append(cells[:2])
    headings = [naming.in_heading(cell, pair) for cell in rows[0]] if rows else []
    if set(headings) == set(pair):
        rows = [row if headings[0] == pair.first else row[::-1] for row in rows[1:]]
    if not rows:
        raise UserError(f"{path} is empty. Restore it, or delete it to have a new set carved.")
    return pl.DataFrame([one_line(side) for side in pl.DataFrame(rows, schema=NO_PAIRS.schema, orient="row")])


def references(table: pl.DataFrame, side: str) -> pl.Series:
    """All of a held-out set's text in one language, further references too."""
    more = f"more_{side}"
    return pl.concat([table[side], table[more].explode().drop_nulls()]) if more in table.columns else table[side]
