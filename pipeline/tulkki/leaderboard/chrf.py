"""sacreBLEU's chrF++, with the n-grams of a whole test set counted at once in NumPy. The numbers are the same."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.chrf import CHRF

Integers = NDArray[np.int64]


class FastCHRF(CHRF):
    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"texts": refs}

    def _extract_corpus_statistics(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]] | None) -> Any:
        prepared: Any = self._cache_references(references) if references else self._ref_cache
        known = [each["texts"] for each in prepared]
        texts = [hypothesis for hypothesis, each in zip(hypotheses, known, strict=True) for _ in each]
        texts += [reference for each in known for reference in each]
        letters = ["".join(text.split()) for text in texts]
        words = [self._remove_punctuation(text) for text in texts]
        numbers: dict[str, int] = {}
        word_ids = [numbers.setdefault(word, len(numbers)) for text in words for word in text]
        letter_ids = np.frombuffer("".join(letters).encode("utf-32-le"), "<u4")
        columns = _counts(letter_ids.astype(np.int64), list(map(len, letters)), self.char_order)
        columns += _counts(np.array(word_ids, np.int64), list(map(len, words)), self.word_order)
        rows = iter(np.column_stack(columns).tolist())
        # Of several references, the one that scores best counts.
        return [max(islice(rows, len(each)), key=self._compute_f_score) if each[1:] else next(rows) for each in known]


def _counts(symbols: Integers, lengths: list[int], orders: int) -> list[Integers]:
    """For each order: the n-grams of each hypothesis, those of its reference, and those that they share.

    `symbols` holds the hypotheses end to end, and then their references.
    """
    pairs, sizes = len(lengths) // 2, np.array(lengths)
    texts = np.repeat(np.arange(len(sizes)), sizes)
    ends = np.cumsum(sizes)[texts]
    # Each n-gram is its last place, and a number that it shares with the equal n-grams of its own pair.
    places, grams, base = np.arange(len(symbols)), texts % pairs, symbols.max(initial=0) + 1
    columns = []
    for order in range(orders):
        distinct, grams = np.unique(grams * base + symbols[places], return_inverse=True)
        owners = texts[places]
        sides = np.bincount(grams * 2 + (owners >= pairs), minlength=2 * len(distinct))
        shared = np.minimum(sides[::2], sides[1::2])
        pair_of = np.empty(len(distinct), np.int64)
        pair_of[grams] = owners % pairs
        ours, theirs = np.maximum(sizes - order, 0).reshape(2, pairs)
        columns += [ours * (theirs > 0), theirs, np.bincount(pair_of, shared, pairs).astype(np.int64)]
        # Only a shared n-gram can grow into a longer one that is shared.
        growing = (shared[grams] > 0) & (places + 1 < ends[places])
        places, grams = places[growing] + 1, grams[growing]
    return columns
