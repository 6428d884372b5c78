"""From a corpus to what the trainer reads: the vocabulary, and each split as token ids."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sentencepiece import SentencePieceProcessor

from tulkki.corpus import spelling, versions
from tulkki.corpus.aligner import Sentences
from tulkki.corpus.heldout import references
from tulkki.corpus.keys import normalised_keys, sentence_keys
from tulkki.corpus.normalise import normalise
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models import transfer
from tulkki.models.parts import sentences
from tulkki.models.vocabulary import Vocabulary, learn, pieces_of
from tulkki.progress import say
from tulkki.workspace import Workspace

VERSION = 1
LONGEST = 255  # pieces in a sentence
FEWEST_PAIRS = 20
MOST_DEV_PAIRS = 1000
CHUNK = 50_000


@dataclass(frozen=True)
class Text:
    """Normalised pairs, in columns named by their languages, with a `weight`."""

    direction: Direction
    train: pl.DataFrame
    dev: pl.DataFrame

    @property
    def digest(self) -> str:
        return hashlib.sha256("\0".join(split.write_csv() for split in (self.train, self.dev)).encode()).hexdigest()


def training_rows(corpus: Path, only: Sequence[str]) -> pl.DataFrame:
    rows = pl.scan_parquet(corpus / "train.parquet", glob=False)
    return rows.filter(pl.col("source").is_in(only) if only else True).select("first", "second", "weight").collect()


def training_text(
    workspace: Workspace, corpus: versions.Corpus, direction: Direction, protect: list[Pair], only: Sequence[str] = ()
) -> Text:
    """The corpus or `only` some sources, less the held-out sentences of the descendants' pairs to `protect`."""
    folder, names = corpus.folder(workspace), dict(zip(direction.columns, direction, strict=True))
    train = training_rows(folder, only).rename(names).select(*direction, "weight")
    dev = pl.read_parquet(folder / "dev.parquet", columns=list(names), glob=False).rename(names).head(MOST_DEV_PAIRS)
    dev = pl.DataFrame(
        {code: normalise(dev[code].to_list(), spelling.rules(workspace, code)) for code in direction}
    ).with_columns(weight=1.0)
    for code in direction:
        if held := [keys for pair in protect if code in pair for keys in _held_out(workspace, pair, code)]:
            train = train.filter(~normalised_keys(train[code]).is_in(pl.concat(held).implode()))
    if len(train) < FEWEST_PAIRS or dev.is_empty():
        raise UserError(
            f"{' + '.join(only) or direction.pair} has {len(train)} training pairs and {len(dev)} dev pairs. "
            f"Training needs {FEWEST_PAIRS} and a dev set; add text with `tulkki add`."
        )
    return Text(direction, train, dev)


def _held_out(workspace: Workspace, pair: Pair, code: str) -> list[pl.Series]:
    corpus = versions.current(workspace, pair)
    if corpus is None:
        return []
    folder, column = corpus.folder(workspace), pair.column(code)
    tables = [pl.read_parquet(path, glob=False) for path in (folder / "dev.parquet", *folder.glob("tests/*.parquet"))]
    rules = spelling.rules(workspace, code)
    return [sentence_keys(references(table, column), rules).alias("key") for table in tables]


def write(folder: Path, text: Text, size: int, parent: Path | None) -> None:
    sides = [text.train[code].to_list() for code in text.direction]
    if parent:
        vocabulary = transfer.child_vocabulary(parent, text.direction, sides, size)
    else:
        joint = learn([*sides[0], *sides[1]], size)
        vocabulary = Vocabulary(joint, joint)
    vocabulary.save(folder)
    _binarise(folder, "dev", text.dev, text.direction, vocabulary)
    source, target = _binarise(folder, "train", text.train, text.direction, vocabulary)
    # Past the lengths that it was trained on, a model leaves words out.
    lengths = {
        "sentences": int(np.quantile([len(sentences(each)) for each in sides[0][:: len(sides[0]) // 5000 + 1]], 0.97)),
        "longest": max(24, int(np.quantile(source.lengths, 0.999))),
        "stretch": float(target.lengths.sum() / source.lengths.sum()),
    }
    (folder / "lengths.json").write_text(json.dumps(lengths))
    transfer.write_lexicon(folder, source, target)
    seen = [pl.DataFrame({"language": code, "key": normalised_keys(text.train[code])}) for code in text.direction]
    if parent:
        transfer.write_mapping(folder, text.direction, parent)
        seen.append(pl.read_parquet(parent / "seen.parquet", glob=False))
    pl.concat(seen).unique().sort("language", "key").write_parquet(folder / "seen.parquet")


def _binarise(
    folder: Path, split: str, pairs: pl.DataFrame, direction: Direction, vocabulary: Vocabulary
) -> tuple[Sentences, Sentences]:
    index = {piece: number for number, piece in enumerate(vocabulary.pieces)}
    source = _encode(pairs[direction.source], vocabulary.source, index)
    target = _encode(pairs[direction.target], vocabulary.target, index)
    rows = np.flatnonzero(np.maximum(source.lengths, target.lengths) <= LONGEST)
    if not len(rows):
        raise UserError(f"Every {split} pair is longer than {LONGEST} pieces. Split the text into sentences.")
    if len(rows) < len(pairs):
        say(f"{len(pairs) - len(rows):,} {split} pairs are longer than {LONGEST} pieces, and are left out.")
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


def _encode(texts: pl.Series, model: SentencePieceProcessor, index: dict[str, int]) -> Sentences:
    chunks = (texts.slice(start, CHUNK).to_list() for start in range(0, len(texts), CHUNK))
    parts = [Sentences.of(model.encode(chunk, add_eos=True)) for chunk in chunks]
    renumber = np.array([index[piece] for piece in pieces_of(model)])
    return Sentences(renumber[np.concatenate([part.ids for part in parts])], np.concatenate([p.lengths for p in parts]))
