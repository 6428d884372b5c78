"""Keys that tell when two sentences are the same but for case, punctuation, spaces and spelling.

Models store these keys, so the same sentence must have the same key in every version of Tulkki and its libraries.
"""

from hashlib import blake2b

import numpy as np
import polars as pl

from tulkki.corpus.normalise import normalise
from tulkki.corpus.spelling import Rules

CHUNK = 20_000
# Vowel signs are marks, not letters: without \p{M}, কলা and কলি would share a key. Unicode calls ʻ and ʼ letters,
# but they are typed as apostrophes, and the dot is what lower case leaves of İ.
_IGNORED = r"[[^\p{L}\p{M}\p{N}]ʻʼ\x{307}]+"


def sentence_keys(texts: pl.Series, rules: Rules) -> pl.Series:
    """The key of each text, raw or normalised."""
    chunks = (texts.slice(start, CHUNK).to_list() for start in range(0, max(len(texts), 1), CHUNK))
    keys = [normalised_keys(pl.Series(normalise(chunk, rules), dtype=pl.String)) for chunk in chunks]
    return pl.concat(keys).alias(texts.name)


def normalised_keys(texts: pl.Series) -> pl.Series:
    """The same keys, sooner, for text that is normalised already."""
    # Spaces are most of what goes, and go sooner without the pattern.
    folded = texts.str.to_lowercase().str.replace_all(" ", "", literal=True).str.replace_all(_IGNORED, "")
    if folded.str.contains("[ıςß]").any():
        folded = folded.str.replace_many({"ı": "i", "ς": "σ", "ß": "ss"})
    digests = b"".join([blake2b(text, digest_size=8).digest() for text in folded.cast(pl.Binary).to_list()])
    return pl.Series(texts.name, np.frombuffer(digests, "<u8"))
