"""A model of whole words writes <unk> for a rare one. Attention tells what it stands for (Jean et al. 2015)."""

import json
from collections import defaultdict
from itertools import count
from pathlib import Path

from tulkki.models.model import DICTIONARY
from tulkki.models.search import Found
from tulkki.models.vocabulary import UNKNOWN, Vocabulary, cut


def write_dictionary(folder: Path, vocabulary: Vocabulary, sides: list[list[str]]) -> None:
    """The likeliest translation of every source word, rare ones too."""
    from tulkki.corpus.aligner import Sentences
    from tulkki.models.transfer import align

    index: dict[str, int] = defaultdict(count().__next__)
    source, target = (
        Sentences.of([[index[word] for word in words] for words in cut(model, texts)])
        for model, texts in zip((vocabulary.source, vocabulary.target), sides, strict=True)
    )
    aligned, spelled = align(source, target), list(index)
    order = aligned.counts.argsort(kind="stable")
    best = {spelled[a]: spelled[b] for a, b in zip(aligned.source[order], aligned.target[order], strict=True)}
    (folder / DICTIONARY).write_text(json.dumps(best))


def replace_unknown(found: Found, source: list[str], skip: int, dictionary: dict[str, str]) -> Found:
    """A word that is not in the dictionary is copied. The first `skip` pieces of the source are tags."""
    pieces = list(found.pieces)
    for place, weights in enumerate(found.attention):
        if pieces[place] == UNKNOWN:
            word = source[max(range(skip, len(source)), key=weights.__getitem__)]
            pieces[place] = "▁" + dictionary.get(word, word).lstrip("▁")
    return found._replace(pieces=pieces)
