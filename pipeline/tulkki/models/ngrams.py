"""An n-gram language model over piece numbers, with interpolated Kneser-Ney smoothing (Chen and Goodman 1998)."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

ORDER, DISCOUNT = 4, 0.75
START = 0  # fairseq's <s>
_MIX = np.uint64(0x9E3779B97F4A7C15)
Keys = NDArray[np.uint64]


def _grams(sentences: list[list[int]]) -> Iterator[tuple[Keys, Keys]]:
    """For each order from 1 up: a hash of every token's context, and one of the context and the token."""
    tokens = np.array([token for each in sentences for token in [START] * (ORDER - 1) + each], np.uint64)
    lengths = [len(each) for each in sentences]
    places = np.arange(sum(lengths)) + (ORDER - 1) * np.repeat(np.arange(1, len(lengths) + 1), lengths)
    context = np.zeros(len(places), np.uint64)
    for back in range(1, ORDER + 1):
        yield context, context + tokens[places]
        context = (context + tokens[places - back] + np.uint64(1)) * _MIX


def train(sentences: list[list[int]], pieces: int) -> dict[str, Any]:
    tables: dict[str, Any] = {"pieces": pieces}
    rows: Any = slice(None)
    for order, (contexts, grams) in reversed(list(enumerate(_grams(sentences), 1))):
        keys, first, counts = np.unique(grams[rows], return_index=True, return_counts=True)
        # A lower order counts each longer n-gram once: in how many contexts a piece is seen, not how often.
        rows = np.arange(len(grams))[rows][first]
        histories, history_of, kinds = np.unique(contexts[rows], return_inverse=True, return_counts=True)
        totals = np.bincount(history_of, counts)
        tables |= {f"grams{order}": keys, f"share{order}": ((counts - DISCOUNT) / totals[history_of]).astype("f4")}
        tables |= {f"contexts{order}": histories, f"rest{order}": (DISCOUNT * kinds / totals).astype("f4")}
    return tables


def log_probabilities(tables: Mapping[str, Any], sentences: list[list[int]]) -> NDArray[np.float64]:
    def look_up(keys: str, values: str, wanted: Keys, otherwise: float) -> NDArray[np.float64]:
        at = np.searchsorted(tables[keys], wanted).clip(max=len(tables[keys]) - 1)
        return np.asarray(np.where(tables[keys][at] == wanted, tables[values][at], otherwise))

    p = 1 / tables["pieces"]
    for order, (contexts, grams) in enumerate(_grams(sentences), 1):
        rest = look_up(f"contexts{order}", f"rest{order}", contexts, 1)
        p = look_up(f"grams{order}", f"share{order}", grams, 0) + rest * p
    owners = np.repeat(np.arange(len(sentences)), [len(each) for each in sentences])
    return np.bincount(owners, np.log(p), len(sentences)).astype(np.float64)
