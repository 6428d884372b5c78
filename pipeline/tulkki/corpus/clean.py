"""From raw pairs to a verdict on each: kept, or rejected with a reason."""

from collections.abc import Callable, Iterable

import polars as pl

from tulkki.corpus import corrections, filters, text
from tulkki.corpus.corrections import Correction
from tulkki.corpus.filters import SIDES
from tulkki.corpus.keys import CHUNK, normalised_keys
from tulkki.corpus.normalise import normalise
from tulkki.corpus.spelling import Rules
from tulkki.corpus.summary import HELD_OUT, OVER_LIMIT
from tulkki.languages import Pair
from tulkki.progress import bar

REASON = pl.col("reason")
ACTION = pl.col("action")
# Gives a reason, or null, for each row.
Judge = Callable[[pl.DataFrame], pl.Series]


def prepare(raw: pl.DataFrame, pair: Pair, rules: list[Rules], mends: list[Correction]) -> pl.DataFrame:
    """Normalises and corrects a source's pairs, adds their keys and words, and makes the checks that need no model."""
    total, chunks = raw.height, []
    waiting = [raw.slice(start, CHUNK) for start in range(0, max(total, 1), CHUNK)]
    del raw  # so that each part of it is freed once it is done
    with bar(f"{pair}: normalising", total) as update:
        while waiting:
            chunk = waiting.pop(0).select(*SIDES, "origin")
            chunk = chunk.with_columns(
                pl.Series(side, normalise(chunk[side].to_list(), spelling), pl.String)
                for side, spelling in zip(SIDES, rules, strict=True)
            )
            chunks.append(_check(corrections.apply(chunk, mends), filters.CHECKS))
            update(len(chunks) * CHUNK)
    return pl.concat(chunks)


def prepare_one_side(raw: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    table = raw.with_columns(first=pl.Series(normalise(raw["first"].to_list(), rules), dtype=pl.String))
    return _check(corrections.apply(table, []), filters.ONE_SIDED)


def _check(table: pl.DataFrame, checks: dict[str, Callable[[pl.DataFrame], pl.Series]]) -> pl.DataFrame:
    for side in filters.sides(table):
        masked = text.masked(table[side])
        table = table.with_columns(
            normalised_keys(table[side]).alias(f"{side}_key"),
            masked.alias(f"{side}_masked"),
            text.words(masked).alias(f"{side}_words"),
        )
    failed = [pl.when(ACTION.is_null() & check(table)).then(pl.lit(name)) for name, check in checks.items()]
    reason = pl.coalesce(pl.when(ACTION == "drop").then(pl.lit("correction")), *failed)
    return table.with_columns(reason=reason).drop("^.*_masked$")


def judge(table: pl.DataFrame, judges: Iterable[Judge]) -> pl.DataFrame:
    """Each judge sees the pairs that are still kept. A pair that the user kept or mended stays, whatever they say."""
    for each in judges:
        kept = table["reason"].is_null()
        if kept.any():
            # A filter shares the text with its table, where picking rows by number would copy it.
            found = each(table.filter(kept))
            verdicts = pl.repeat(None, table.height, dtype=pl.String, eager=True).scatter(kept.arg_true(), found)
            binding = ACTION.is_null() | (each is duplicates)
            table = table.with_columns(REASON.fill_null(pl.when(binding).then(verdicts)))
    return table


def passed(table: pl.DataFrame) -> pl.Series:
    """The pairs that no filter dropped, whatever became of them in the split."""
    return table.select((REASON.str.starts_with(HELD_OUT) | (REASON == OVER_LIMIT)).fill_null(True)).to_series()


def limited(label: str, limit: int, lot: pl.Expr) -> pl.Expr:
    """The reasons, with a source cut to its limit. The lowest lots stay."""
    place = pl.when(REASON.is_null() & (pl.col("source") == label)).then(lot).rank("ordinal")
    return REASON.fill_null(pl.when(place > limit).then(pl.lit(OVER_LIMIT)))


def duplicates(table: pl.DataFrame) -> pl.Series:
    """The first copy stays. A corrected pair goes only if it is another's copy to the letter."""
    repeated = ~pl.struct("first_key", "second_key").is_first_distinct()
    if table["action"].is_not_null().any():
        repeated &= ACTION.is_null() | ~pl.struct(*SIDES).is_first_distinct()
    return table.select(pl.when(repeated).then(pl.lit("duplicate"))).to_series()


def ratio(table: pl.DataFrame) -> pl.Series:
    return pl.select(pl.when(filters.length_ratio(table)).then(pl.lit("length ratio"))).to_series()
