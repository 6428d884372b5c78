"""Near-duplicates: sentences that are the same but for one word, changed, added or left out."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tulkki.corpus.keys import CHUNK

# With fewer words in common, two sentences share no more than a turn of phrase.
MIN_SHARED_WORDS = 4


def signatures(words: pl.Series) -> pl.DataFrame:
    """For each `row`, a `signature` of its words, and one with each word left out. Near-duplicates share one.

    They hold only within one process.
    """
    split = words.str.split(" ")
    counts = split.list.len().to_numpy().astype(np.int64)
    hashes = split.explode().hash().to_numpy()
    rows = np.repeat(np.arange(len(words), dtype=np.int32), counts)
    whole = np.add.reduceat(hashes, np.cumsum(counts) - counts) if len(words) else hashes
    long = (counts > MIN_SHARED_WORDS)[rows]
    rows = rows[long]
    return pl.DataFrame(
        {
            "row": np.concatenate([np.arange(len(words), dtype=np.int32), rows]),
            "signature": np.concatenate([whole, whole[rows] - hashes[long]]),
        }
    )


def resembling(words: pl.Series, others: pl.Series) -> NDArray[np.bool_]:
    """Which of a few sentences have a near-duplicate among many others."""
    ours = signatures(words)
    found = np.zeros(len(words), bool)
    wanted = ours["signature"].implode()
    for start in range(0, len(others), CHUNK):
        theirs = signatures(others.slice(start, CHUNK))["signature"]
        shared = theirs.filter(theirs.is_in(wanted))
        found[ours.filter(pl.col("signature").is_in(shared.implode()))["row"].to_numpy()] = True
    return found


def families(words: pl.Series, *keys: pl.Series) -> NDArray[np.int32]:
    """Labels each row with the first row of its family: those joined by near-duplicates or by an equal key."""
    index = np.arange(len(words), dtype=np.int32)
    parts = [pl.DataFrame({"row": index, "signature": key}) for key in keys]
    for start in range(0, len(words), CHUNK):
        parts.append(signatures(words.slice(start, CHUNK)).with_columns(pl.col("row") + start))
    links = pl.concat(parts)
    # Long sentences have tens of signatures each, so they are sorted a share at a time.
    shares = links.height // 2_000_000 + 1
    left, right = np.hstack([_sharing(links.filter(pl.col("signature") % shares == each)) for each in range(shares)])
    labels = index
    while len(left):
        np.minimum.at(labels, np.maximum(left, right), np.minimum(left, right))
        while (labels != (roots := labels[labels])).any():
            labels = roots
        apart = labels[left] != labels[right]
        left, right = labels[left[apart]], labels[right[apart]]
    return labels


def _sharing(links: pl.DataFrame) -> NDArray[np.int32]:
    """Two rows of rows: each shares a signature with the one below it."""
    order = np.argsort(links["signature"].to_numpy())
    ordered, rows = links["signature"].to_numpy()[order], links["row"].to_numpy()
    same = np.flatnonzero(ordered[1:] == ordered[:-1])
    return np.stack([rows[order[same]], rows[order[same + 1]]])
