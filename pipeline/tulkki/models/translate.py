"""Translates lines with a trained model: one line out for each line in, in order, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import regex

from tulkki.corpus.normalise import normalise
from tulkki.models.model import Model
from tulkki.models.search import Batch, Search, searching
from tulkki.models.vocabulary import Vocabulary

CHUNK = 2000  # lines that are sorted by length together
BATCH_PIECES = 512
LONGEST_OUTPUT = 1000
# Where to cut a long line, best first: after a sentence, after a clause, after a word, anywhere.
_CUTS = [regex.compile(each) for each in (r"\p{Sentence_Terminal}\p{P}*$", r"[,;:–—،、，]$")]


def translate(folder: Path, lines: Iterable[str], chunk: int = CHUNK) -> Iterator[str]:
    model, vocabulary = Model.open(folder), Vocabulary.load(folder)
    lines = iter(lines)
    with searching(folder, model.beam) as search:
        while texts := list(islice(lines, chunk)):
            sources = vocabulary.source.encode(normalise(texts, model.direction.source, model.rules), out_type=str)
            parts = [list(split(source, model.longest)) for source in sources]
            found = _search_all(search, {part for line in parts for part in line}, model.stretch)
            yield from (" ".join(vocabulary.join(found[part]) for part in line).strip() for line in parts)


def split(pieces: list[str], longest: int) -> Iterator[tuple[str, ...]]:
    """Runs of at most `longest` pieces. A model leaves words out of anything longer than it was trained on."""
    start = 0
    while len(pieces) - start > longest:
        words = [end for end in range(start + longest, start + longest // 8, -1) if pieces[end].startswith("▁")]
        cuts = [end for pattern in _CUTS for end in words if pattern.search(pieces[end - 1])]
        end = next(iter(cuts + words), start + longest)
        yield tuple(pieces[start:end])
        start = end
    if pieces:
        yield tuple(pieces[start:])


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
