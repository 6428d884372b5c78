"""From text to what the trainer reads: the vocabulary, and each split as token ids."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from tulkki.corpus.keys import normalised_keys
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import seen, transfer, words
from tulkki.models.binarise import Binarised, binarise
from tulkki.models.model import Model
from tulkki.models.parts import sentences
from tulkki.models.text import MOST_DEV_PAIRS, Text
from tulkki.models.vocabulary import Vocabulary, language_tag, learn, lower_first, numbers
from tulkki.progress import say
from tulkki.settings.systems import Units

VERSION = 3
LONGEST, LONGEST_SPELLED = 255, 1000  # pieces in a sentence; the second is for characters and bytes
# A small corpus holds each source sentence cut in many ways, and an epoch shows about one of them.
SAMPLED_PAIRS, FEWEST_WAYS, MOST_WAYS = 100_000, 5, 30


def write(folder: Path, texts: Sequence[Text], size: int, parent: Path | None = None, units: Units = "bpe") -> None:
    directions = list(dict.fromkeys(text.direction for text in texts))
    train = pl.concat(_sides(text, text.train) for text in texts)
    dev = pl.concat(_sides(text, text.dev.head(MOST_DEV_PAIRS // len(directions))) for text in texts)
    # A parent's list of words cannot spell the child's.
    known = transfer.known_sides(parent, directions) if parent and units != "word" else [None, None]
    # A child must make the most of each word of a new source language. So it gets pieces that follow stems and
    # endings, and reads the first word of a sentence as it would read that word anywhere else.
    new_source = bool(parent) and known[0] is None and units in ("bpe", "unigram")
    lowered = _capitalised(train["source"]) if new_source else bool(parent and _lowered(parent, directions))
    if lowered:
        train, dev = (each.with_columns(source=pl.Series(map(lower_first, each["source"]))) for each in (train, dev))
    # Pieces go to each text by its share of training, not by its size.
    sample = train.filter(np.random.default_rng(0).random(len(train)) < train["weight"].to_numpy() * 2)
    sides = [(sample if len(texts) > 1 else train)[side].to_list() for side in ("source", "target")]
    source_units = "unigram" if new_source else units
    if parent:
        models = known[0] or learn(sides[0], size, source_units), known[1] or learn(sides[1], size, units)
    else:
        models = (learn([*sides[0], *sides[1]], size, units),) * 2
    vocabulary = Vocabulary(*models, _tags(train, parent))
    vocabulary.save(folder)

    longest = LONGEST_SPELLED if units in ("char", "byte") else LONGEST
    _split("dev", dev, vocabulary, longest).save(folder / "dev.npz")
    plain = _split("train", train, vocabulary, longest)
    ways = min(MOST_WAYS, SAMPLED_PAIRS // len(train)) if source_units == "unigram" else 0
    (_sampled(train, vocabulary, longest, ways) if ways >= FEWEST_WAYS else plain).save(folder / "train.npz")

    reading = {"lower_first": lowered, **_lengths(texts, sides[0], plain, vocabulary)}
    (folder / "input.json").write_text(json.dumps(reading))
    transfer.write_lexicon(folder, plain.source, plain.target)
    if units == "word":
        words.write_dictionary(folder, vocabulary, sides)
    if parent:
        transfer.write_mapping(folder, directions, parent)
    own = [(code, normalised_keys(text.train[code])) for text in texts for code in text.direction]
    seen.write(folder, own, [parent] if parent else [])


def _split(name: str, pairs: pl.DataFrame, vocabulary: Vocabulary, longest: int) -> Binarised:
    kept = binarise(pairs, vocabulary, longest)
    if not len(kept.weights):
        raise UserError(f"Every {name} pair is longer than {longest} pieces. Split the text into sentences.")
    if lost := len(pairs) - len(kept.weights):
        say(f"{lost:,} {name} pairs are longer than {longest} pieces, and are left out.")
    return kept


def _sampled(pairs: pl.DataFrame, vocabulary: Vocabulary, longest: int, ways: int) -> Binarised:
    repeated = pl.concat([pairs.with_columns(pl.col("weight") / ways)] * ways)
    return binarise(repeated, vocabulary, longest, sampled=True)


def _lengths(texts: Sequence[Text], sources: list[str], train: Binarised, vocabulary: Vocabulary) -> dict[str, float]:
    """Past the lengths that it was trained on, a model leaves words out."""
    return {
        "sentences": int(np.quantile([len(sentences(each)) for each in sources[:: len(sources) // 5000 + 1]], 0.97)),
        "longest": max(24, int(np.quantile(train.source.lengths, 0.999))),
        "stretch": max(_stretch(text, vocabulary) for text in texts),
    }


def _stretch(text: Text, vocabulary: Vocabulary) -> float:
    sample, models = text.train.gather_every(len(text.train) // 2000 + 1), (vocabulary.source, vocabulary.target)
    source, target = (
        numbers(model, sample[code].to_list()) for model, code in zip(models, text.direction, strict=True)
    )
    return sum(map(len, target)) / sum(map(len, source))


def _capitalised(texts: pl.Series) -> bool:
    """Whether nearly every text starts with a capital, so that the capital says nothing."""
    capitals, small = (int(texts.str.contains(pattern).sum()) for pattern in (r"^\p{Lu}", r"^\p{Ll}"))
    return small < 0.03 * capitals


def _lowered(parent: Path, directions: list[Direction]) -> bool:
    model = Model.open(parent)
    return model.lower_first and directions[0].source in (each.source for each in model.directions)


def _tags(train: pl.DataFrame, parent: Path | None) -> tuple[str, ...]:
    targets = set(map(language_tag, train["language"].unique()))
    if len(targets) == 1:
        targets.intersection_update(Vocabulary.load(parent).tags if parent else ())
    return tuple(sorted(targets | {tag for each in train["tags"].unique() for tag in each.split()}))


def _sides(text: Text, pairs: pl.DataFrame) -> pl.DataFrame:
    source, target = text.direction
    return pairs.select("weight", "tags", source=source, target=target, language=pl.lit(target))
