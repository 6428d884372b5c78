"""Which sentences a model or its ancestors were trained on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tulkki.corpus.keys import sentence_keys
from tulkki.corpus.spelling import Rules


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
