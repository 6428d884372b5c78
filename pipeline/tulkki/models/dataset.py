"""From text to what the trainer reads: the vocabulary, and each split as token ids."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from sentencepiece import SentencePieceProcessor

from tulkki.corpus.aligner import Sentences
from tulkki.corpus.keys import normalised_keys
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import seen, transfer, words
from tulkki.models.model import Model
from tulkki.models.parts import sentences
from tulkki.models.text import MOST_DEV_PAIRS, Text
from tulkki.models.vocabulary import Vocabulary, language_tag, learn, lower_first, numbers, pieces_of
from tulkki.progress import say
from tulkki.settings.systems import Units

VERSION = 2
LONGEST, LONGEST_SPELLED = 255, 1000  # pieces in a sentence; the second is for characters and bytes
CHUNK = 50_000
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
    _binarise(folder, "dev", dev, vocabulary, longest)
    source, target = _binarise(folder, "train", train, vocabulary, longest)
    if source_units == "unigram" and (ways := min(MOST_WAYS, SAMPLED_PAIRS // len(train))) >= FEWEST_WAYS:
        repeated = pl.concat([train.with_columns(pl.col("weight") / ways)] * ways)
        _binarise(folder, "train", repeated, vocabulary, longest, sampled=True)
    # Past the lengths that it was trained on, a model leaves words out.
    lengths = {
        "lower_first": lowered,
        "sentences": int(np.quantile([len(sentences(each)) for each in sides[0][:: len(sides[0]) // 5000 + 1]], 0.97)),
        "longest": max(24, int(np.quantile(source.lengths, 0.999))),
        "stretch": max(_stretch(text, vocabulary) for text in texts),
    }
    (folder / "input.json").write_text(json.dumps(lengths))
    transfer.write_lexicon(folder, source, target)
    if units == "word":
        words.write_dictionary(folder, vocabulary, sides)
    if parent:
        transfer.write_mapping(folder, directions, parent)
    own = [(code, normalised_keys(text.train[code])) for text in texts for code in text.direction]
    seen.write(folder, own, [parent] if parent else [])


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


def _binarise(
    folder: Path, split: str, pairs: pl.DataFrame, vocabulary: Vocabulary, longest: int, sampled: bool = False
) -> tuple[Sentences, Sentences]:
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
    if not len(rows):
        raise UserError(f"Every {split} pair is longer than {longest} pieces. Split the text into sentences.")
    if len(rows) < len(pairs):
        if not sampled:
            say(f"{len(pairs) - len(rows):,} {split} pairs are longer than {longest} pieces, and are left out.")
        source, target = source.take(rows), target.take(rows)
    np.savez(
        folder / f"{split}.npz",
        source=source.ids.astype(np.int32),
        source_lengths=source.lengths,
        target=target.ids.astype(np.int32),
        target_lengths=target.lengths,
        weights=pairs["weight"].to_numpy()[rows],
    )
    return source, target


def _encode(texts: pl.Series, model: SentencePieceProcessor, index: dict[str, int], sampled: bool = False) -> Sentences:
    chunks = (texts.slice(start, CHUNK).to_list() for start in range(0, len(texts), CHUNK))
    parts = [Sentences.of(numbers(model, chunk, sampled)) for chunk in chunks]
    renumber = np.array([index[piece] for piece in pieces_of(model)])
    return Sentences(renumber[np.concatenate([part.ids for part in parts])], np.concatenate([p.lengths for p in parts]))
