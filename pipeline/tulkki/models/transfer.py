"""Where a child's embeddings start: each piece is a weighted sum of its parent's."""

from pathlib import Path

import numpy as np
import polars as pl
from sentencepiece import SentencePieceProcessor

from tulkki.corpus.aligner import Alignment, Sentences
from tulkki.languages import Direction
from tulkki.models.model import Model
from tulkki.models.vocabulary import UNKNOWN, Vocabulary, cut

MOST_LINKS = 3_000_000
LEAST_SHARE = 0.01


def known_sides(parent: Path, directions: list[Direction]) -> list[SentencePieceProcessor | None]:
    """For each of a child's sides, the model with which the parent cut its languages, if it knows them."""
    theirs = Vocabulary.load(parent)
    known = list(zip(_languages(Model.open(parent).directions), (theirs.source, theirs.target), strict=True))
    return [
        next((model for codes, model in (known[side], known[1 - side]) if languages <= codes), None)
        for side, languages in enumerate(_languages(directions))
    ]


def _languages(directions: list[Direction]) -> list[set[str]]:
    """Those of the source side, and those of the target side."""
    return [set(side) for side in zip(*directions, strict=True)]


def align(source: Sentences, target: Sentences, without_last: bool = False) -> Alignment:
    every = int((source.lengths * target.lengths).sum()) // MOST_LINKS + 1
    rows = np.arange(0, len(source.lengths), every)
    source, target = (side.take(rows, side.lengths[rows] - without_last) for side in (source, target))
    return Alignment(source, target, iterations=5)


def write_lexicon(folder: Path, source: Sentences, target: Sentences) -> None:
    """For each piece on either side but EOS, the pieces that translate it."""
    aligned = align(source, target, without_last=True)
    kept = aligned.counts > LEAST_SHARE
    np.savez_compressed(
        folder / "lexicon.npz", source=aligned.source[kept], target=aligned.target[kept], count=aligned.counts[kept]
    )


def _translations(folder: Path, side: int) -> pl.DataFrame:
    """P(translation | piece) for one side's pieces, squared so that the likely ones stand out."""
    pieces = pl.Series(Vocabulary.load(folder).pieces)
    with np.load(folder / "lexicon.npz") as file:
        ends = [pieces.gather(file["source"]), pieces.gather(file["target"])]
        table = pl.DataFrame({"piece": ends[side], "translation": ends[1 - side], "share": file["count"] ** 2})
    return _shares(table).filter(pl.col("share") > LEAST_SHARE)


def _shares(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("share") / pl.col("share").sum().over("piece"))


def write_mapping(folder: Path, directions: list[Direction], parent: Path) -> None:
    """A shared piece keeps its vector. A new one starts at the parent's pieces of like meaning, or at its parts."""
    theirs, their_languages = Vocabulary.load(parent), _languages(Model.open(parent).directions)
    ours, known = Vocabulary.load(folder).pieces, {piece: index for index, piece in enumerate(theirs.pieces)}
    starts = {piece: [(piece, 1.0)] for piece in ours if piece in known}
    for side, bridges in enumerate(_languages(directions)[::-1]):
        if shared := [each for each in (1 - side, side) if bridges & their_languages[each]]:
            # From the new language to the shared one, and on to the parent's other language.
            onward = _translations(parent, shared[0])
            paths = _translations(folder, side).join(onward, left_on="translation", right_on="piece", suffix="_on")
            meanings = paths.group_by("piece", "translation_on").agg(pl.col("share").dot("share_on"))
            for piece, rows in _shares(meanings).sort("translation_on").rows_by_key("piece").items():
                starts.setdefault(piece, rows)
    for piece in ours:
        if piece not in starts:
            parts = [part for part in cut(theirs.target, [piece.replace("▁", "")])[0] if part in known] or [UNKNOWN]
            starts[piece] = [(part, 1 / len(parts)) for part in parts]
    entries = [(index, known[start], share) for index, piece in enumerate(ours) for start, share in starts[piece]]
    child, parents, shares = zip(*entries, strict=True)
    np.savez(folder / "mapping.npz", child=child, parent=parents, share=np.array(shares, np.float32))
