"""Translates lines with a trained model: one line out for each line in, in order, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tulkki.corpus.normalise import normalise
from tulkki.models.model import Model
from tulkki.models.parts import passages, runs
from tulkki.models.search import Batch, Search, searching
from tulkki.models.vocabulary import Vocabulary

CHUNK = 2000  # lines that are sorted by length together
BATCH_PIECES = 512
LONGEST_OUTPUT = 1000


def translate(folder: Path, lines: Iterable[str], chunk: int = CHUNK) -> Iterator[str]:
    model, vocabulary = Model.open(folder), Vocabulary.load(folder)

    def parts_of(text: str) -> list[tuple[str, ...]]:
        encoded = (vocabulary.source.encode(each, out_type=str) for each in passages(text, model.sentences))
        return [part for pieces in encoded for part in runs(pieces, model.longest)]

    lines = iter(lines)
    with searching(folder, model.beam) as search:
        while texts := list(islice(lines, chunk)):
            parts = [parts_of(text) for text in normalise(texts, model.rules)]
            found = _search_all(search, {part for line in parts for part in line}, model.stretch)
            yield from (" ".join(vocabulary.join(found[part]) for part in line).strip() for line in parts)


def _batch(sources: list[list[str]], stretch: float) -> Batch:
    return Batch(sources, min(LONGEST_OUTPUT, int(2 * stretch * max(map(len, sources))) + 16))


def _search_all(search: Search, sources: set[tuple[str, ...]], stretch: float) -> dict[tuple[str, ...], list[str]]:
    ordered = sorted(sources, key=lambda source: (-len(source), source))
    batches, start = [], 0
    while start < len(ordered):
        end = start + max(1, BATCH_PIECES // len(ordered[start]))
        batches.append(_batch([list(source) for source in ordered[start:end]], stretch))
        start = end
    return {source: found.pieces for source, found in zip(ordered, search(batches), strict=True)}


def attention_maps(folder: Path, sentences: list[str]) -> list[dict[str, object]]:
    """Which source pieces the model attends to as it writes each piece of its translations."""
    if not sentences:
        return []
    model, sources = Model.open(folder), Vocabulary.load(folder).source.encode(sentences, out_type=str)
    with searching(folder, model.beam) as search:
        found = search([_batch(sources, model.stretch)], attention=True)
    return [
        {
            "source": source,
            "target": each.pieces,
            "weights": [[round(weight, 3) for weight in row[: len(source)]] for row in each.attention],
        }
        for source, each in zip(sources, found, strict=True)
    ]
