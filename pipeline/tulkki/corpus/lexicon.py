"""What the rest of a corpus says of a pair: whether its words match, and its lengths and ends agree."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tulkki.corpus import text
from tulkki.corpus.aligner import Floats, Ints, Sentences, Singles
from tulkki.corpus.support import FOLDS, Pairs, Support, support

STEM = 5  # letters; a small corpus sees too few of an inflected word's forms
MAX_TOKENS = 100
_ENDINGS = {"?": 2, "!": 3, ":": 4, ",": 5, ";": 6}  # 1 is any other end of a sentence, and 0 is none
_BANDS = np.searchsorted([1, 2, 4, 10, 40, 200], np.arange(201), "right")  # of each frequency
_LEVELS = 10


@dataclass(frozen=True)
class Side:
    """One side of some pairs."""

    tokens: Sentences
    characters: Floats
    ending: Ints
    lower_case: Ints  # whether it starts so

    def take(self, rows: Ints) -> Side:
        return Side(self.tokens.take(rows), self.characters[rows], self.ending[rows], self.lower_case[rows])


def sides(sentences: list[pl.Series], words: list[pl.Series]) -> list[Side]:
    """All share one vocabulary, so that a name is seen to be the same word."""
    whole, spaced = pl.concat(sentences), pl.concat(words)
    characters = spaced.str.len_chars().to_numpy().astype(float)
    if spaced.gather_every(len(spaced) // 400 + 1).str.contains(f"[{text.UNSPACED}]").any():
        piece = rf"(\p{{Han}}|(?:[{text.UNSPACED}]\p{{M}}*){{1,2}}) ?"
        spaced = spaced.str.replace_all(piece, "$1 ").str.strip_chars(" ")
    split = spaced.str.split(" ").list.head(MAX_TOKENS)
    stems = split.explode().str.slice(0, STEM)
    ids = stems.cast(pl.Enum(stems.unique(maintain_order=True))).to_physical().to_numpy().astype(np.int64)
    last = whole.str.strip_chars_end(" \"'”’“»)]").str.tail(1)
    named = last.replace_strict(_ENDINGS, default=0, return_dtype=pl.Int64).to_numpy()
    every = Side(
        Sentences(ids, split.list.len().to_numpy().astype(np.int64)),
        characters,
        np.where(named, named, last.str.contains(r"[\p{Sentence_Terminal}…]").to_numpy()),
        whole.str.contains(r"^\p{Ll}").to_numpy().astype(np.int64),
    )
    bounds = np.cumsum([len(each) for each in sentences])
    return [every.take(rows) for rows in np.split(np.arange(len(whole)), bounds[:-1])]


@dataclass(frozen=True)
class Observations:
    """Of some pairs. A class is a kind of observation, which means nothing until decoys show how common it is."""

    tokens: list[Sentences]
    token_classes: list[Ints]  # by side: how well known each word is, and how well the other side explains it
    pair_classes: list[Ints]
    lengths: Floats


class Lexicon:
    """What the other folds say of each word."""

    def __init__(self, first: Side, second: Side, words: int) -> None:
        """The ids of all that it will be asked about are below `words`."""
        pairs, tokens = len(first.ending), [first.tokens, second.tokens]
        self.folds = np.arange(pairs) * FOLDS // pairs
        self._corpus = first, second, self.folds
        self._words = words
        self._ratio = float(np.median((second.characters + 1) / (first.characters + 1)))
        self._tokens = [len(side.ids) for side in tokens]
        stretch = self._stretch(first, second)
        self._frequency, self._endings, self._usual = [], [], []
        for side in tokens:
            entries = self._entries(side, self.folds)
            self._frequency.append(self._tally(entries))
            self._endings.append(self._tally(entries[side.starts + side.lengths - 1]))
            stretches, influence = (self._tally(entries, (each / side.lengths)[side.rows]) for each in (stretch, 1))
            self._usual.append(stretches / (influence + 0.5))

    def observe(self, others: list[tuple[Side, Side, Ints]]) -> list[Observations]:
        """Of the corpus itself, and then of each set of other pairs, which come with their folds."""
        sets = [self._corpus, *others]
        corpus, *rest = (Pairs(first.tokens, second.tokens, folds) for first, second, folds in sets)
        return [self._observe(*each, by) for each, by in zip(sets, support(corpus, rest, self._words), strict=True)]

    def _entries(self, side: Sentences, folds: Ints) -> Ints:
        return (folds * self._words)[side.rows] + side.ids

    def _tally(self, entries: Ints, values: Floats | None = None) -> Singles:
        """For each fold and word, the sum of the word's values in the other folds."""
        by_fold = np.bincount(entries, values, FOLDS * self._words).astype(np.float32).reshape(FOLDS, self._words)
        return np.ravel(by_fold.sum(0) - by_fold)

    def _stretch(self, first: Side, second: Side) -> Floats:
        return np.log((second.characters / self._ratio + 3) / (first.characters + 3))

    def _observe(self, first: Side, second: Side, folds: Ints, supports: list[Support]) -> Observations:
        tokens = [first.tokens, second.tokens]
        entries = [self._entries(side, folds) for side in tokens]
        frequency = [known[entry] for known, entry in zip(self._frequency, entries, strict=True)]
        stretch = self._stretch(first, second)
        size = first.characters + second.characters / self._ratio + 6
        lengths = [stretch, stretch * np.sqrt(size), np.log(second.tokens.lengths / first.tokens.lengths)]
        token_classes = []
        pair_classes = [(first.ending * 7 + second.ending) * 4 + first.lower_case * 2 + second.lower_case]
        for own, other in ((0, 1), (1, 0)):
            side, entry, seen = tokens[own], entries[own], frequency[own]
            # Model 1's probability of a word given the other side, over its probability alone.
            lift = supports[own].explained * (self._tokens[own] / tokens[other].lengths)[side.rows] / (seen + 1)
            level = (np.log(lift.clip(min=1e-9)) + 4).clip(0, _LEVELS - 1).astype(np.int64)
            level[supports[own].repeated] = _LEVELS
            band = _BANDS.take(seen.astype(np.int64), mode="clip")
            familiar = np.add.reduceat(frequency[other] > 2, tokens[other].starts) / tokens[other].lengths
            token_classes.append((level * 7 + band) * 3 + np.searchsorted([0.6, 0.9], familiar)[side.rows])
            # Whether sentences tend to end in this one's last word.
            last = side.starts + side.lengths - 1
            ending = self._endings[own][entry[last]] / (seen[last] + 1e-9)
            pair_classes.append(band[last] * 5 + np.searchsorted([0.02, 0.1, 0.3, 0.6], ending))
            # Some words are always longer in translation.
            lengths.append(stretch - np.add.reduceat(self._usual[own][entry], side.starts) / side.lengths)
        signed = np.column_stack(lengths)
        return Observations(
            tokens, token_classes, pair_classes, np.column_stack([signed, np.abs(signed), np.log(size)])
        )
