"""Sentence pairs as the token ids that the trainer reads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from tulkki.corpus.aligner import Sentences
from tulkki.models.vocabulary import Vocabulary, numbers, pieces_of

CHUNK = 50_000


@dataclass(frozen=True)
class Binarised:
    source: Sentences
    target: Sentences
    weights: NDArray[np.float64]

    def save(self, path: Path) -> None:
        np.savez(
            path,
            source=self.source.ids.astype(np.int32),
            source_lengths=self.source.lengths,
            target=self.target.ids.astype(np.int32),
            target_lengths=self.target.lengths,
            weights=self.weights,
        )


def binarise(pairs: pl.DataFrame, vocabulary: Vocabulary, longest: int, sampled: bool = False) -> Binarised:
    """Leaves out the pairs with over `longest` pieces on a side. A `sampled` source is cut by chance."""
    index = {piece: number for number, piece in enumerate(vocabulary.pieces)}
    source = _encode(pairs["source"], vocabulary.source, index, sampled)
    target = _encode(pairs["target"], vocabulary.target, index)
    if vocabulary.tags:
        kinds = list(pairs.select("language", "tags").iter_rows())
        prefixes = {kind: [index[tag] for tag in vocabulary.prefix(kind[0], kind[1].split())] for kind in set(kinds)}
        tags = Sentences.of([prefixes[kind] for kind in kinds])
        places = source.starts.repeat(tags.lengths)
        source = Sentences(np.insert(source.ids, places, tags.ids), source.lengths + tags.lengths)
    rows = np.flatnonzero(np.maximum(source.lengths, target.lengths) <= longest)
    if len(rows) < len(pairs):
        source, target = source.take(rows), target.take(rows)
    return Binarised(source, target, pairs["weight"].to_numpy()[rows])


def _encode(texts: pl.Series, model: SentencePieceProcessor, index: dict[str, int], sampled: bool = False) -> Sentences:
    chunks = (texts.slice(start, CHUNK).to_list() for start in range(0, len(texts), CHUNK))
    parts = [Sentences.of(numbers(model, chunk, sampled)) for chunk in chunks]
    renumber = np.array([index[piece] for piece in pieces_of(model)])
    return Sentences(renumber[np.concatenate([part.ids for part in parts])], np.concatenate([p.lengths for p in parts]))
