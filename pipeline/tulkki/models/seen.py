"""Which sentences a model, or any that it learned from, was trained on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tulkki.corpus.keys import sentence_keys
from tulkki.corpus.spelling import Rules

SCHEMA = {"language": pl.String, "key": pl.UInt64}


def write(folder: Path, own: Sequence[tuple[str, pl.Series]], others: Sequence[Path]) -> None:
    """`own` gives languages and the keys of their sentences. `others` are folders whose sentences count too."""
    tables = [pl.DataFrame({"language": code, "key": keys}, SCHEMA) for code, keys in own]
    tables += [pl.read_parquet(other / "seen.parquet", glob=False) for other in others]
    together = pl.concat([pl.DataFrame(schema=SCHEMA), *tables])
    together.unique().sort("language", "key").write_parquet(folder / "seen.parquet")


def seen_rows(model: Path, rows: Mapping[str, Sequence[list[str]]], rules: Mapping[str, Rules]) -> NDArray[np.bool_]:
    """`rows` gives each row's texts in each language. Having seen any one of them is enough."""
    known = pl.read_parquet(model / "seen.parquet", glob=False)
    seen = np.zeros(max(map(len, rows.values())), bool)
    for language, side in rows.items():
        numbers = np.repeat(np.arange(len(side)), [len(texts) for texts in side])
        keys = sentence_keys(pl.Series([text for texts in side for text in texts], dtype=pl.String), rules[language])
        trained_on = known.filter(pl.col("language") == language)["key"].implode()
        seen[numbers[keys.is_in(trained_on).fill_null(False).to_numpy()]] = True
    return seen
