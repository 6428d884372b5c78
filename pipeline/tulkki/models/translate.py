"""Translates lines with trained models: one answer for each line, in order, in bounded memory."""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tulkki.corpus.normalise import normalise
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import words
from tulkki.models.model import DICTIONARY, Model
from tulkki.models.parts import passages, runs
from tulkki.models.search import Batch, Found, Search, Settings, searching
from tulkki.models.vocabulary import Vocabulary, cut, has_words, lower_first, source_tag

if TYPE_CHECKING:
    from tulkki.models.rerank import Reranker

CHUNK = 2000  # lines that are sorted by length together
BATCH_PIECES = 512
LONGEST_OUTPUT = 1000
Part = tuple[str, ...]


@dataclass(frozen=True)
class Request:
    tags: tuple[str, ...] = ()
    beam: int | None = None  # the model's own, if not given
    best: int = 1  # how many translations of each line
    chunk: int = CHUNK


PLAIN = Request()


class Translation(NamedTuple):
    score: float
    text: str


class Translator:
    """One model, or an ensemble of models that share their pieces, in one direction."""

    def __init__(self, folders: Sequence[Path], direction: Direction | None = None, request: Request = PLAIN) -> None:
        self.folders, self.request = folders, request
        self.model, self.vocabulary = Model.open(folders[0]), Vocabulary.load(folders[0])
        source, target = direction or self.model.direction
        self.rules = self.model.rules_of(source)
        known = [tag.removeprefix("<tag:")[:-1] for tag in self.vocabulary.tags if tag.startswith("<tag:")]
        if unknown := [tag for tag in request.tags if tag not in known]:
            raise UserError(f"This model has no tag {unknown[0]!r}. Its tags: {', '.join(known) or 'none'}.")
        self.prefix = self.vocabulary.prefix(target, set(map(source_tag, request.tags)))
        self.words = has_words(self.vocabulary.target)
        self.dictionary = json.loads((folders[0] / DICTIONARY).read_bytes()) if self.words else {}

    @contextmanager
    def searching(self, best: int, attention: bool) -> Iterator[Search]:
        beam = max(best, self.request.beam or self.model.beam)
        with searching(self.folders, Settings(beam, best, attention or self.words, self.words)) as search:
            yield search

    def parts(self, lines: list[str]) -> list[list[Part]]:
        """Each line as the parts in which it is translated."""
        split = [passages(text, self.model.sentences) for text in normalise(lines, self.rules)]
        texts = [lower_first(each) if self.model.lower_first else each for line in split for each in line]
        pieces = iter(cut(self.vocabulary.source, texts))
        return [[part for _ in line for part in runs(next(pieces), self.model.longest)] for line in split]

    def find(self, search: Search, parts: Iterable[Part]) -> dict[Part, list[Found]]:
        ordered = sorted(set(parts), key=lambda part: (-len(part), part))
        sources, batches, start = [[*self.prefix, *part] for part in ordered], [], 0
        while start < len(sources):
            size = len(sources[start])
            end = start + max(1, BATCH_PIECES // size)
            batches.append(Batch(sources[start:end], min(LONGEST_OUTPUT, int(2 * self.model.stretch * size) + 16)))
            start = end
        found = search(batches)
        if self.words:
            found = [
                [words.replace_unknown(each, source, len(self.prefix), self.dictionary) for each in candidates]
                for source, candidates in zip(sources, found, strict=True)
            ]
        return dict(zip(ordered, found, strict=True))

    def __call__(self, lines: Iterable[str], reranker: Reranker | None = None) -> Iterator[list[Translation]]:
        """Each line's best translations, best first."""
        lines, best = iter(lines), self.request.best
        with self.searching(max(best, reranker.beam) if reranker else best, attention=bool(reranker)) as search:
            while texts := list(islice(lines, self.request.chunk)):
                parts = self.parts(texts)
                found = self.find(search, (part for line in parts for part in line))
                ranked = {part: self._ranked(candidates, reranker)[:best] for part, candidates in found.items()}
                yield from (_combined([ranked[part] for part in line], best) for line in parts)

    def _ranked(self, candidates: list[Found], reranker: Reranker | None) -> list[Translation]:
        scores = [each.log_probability / (len(each.pieces) + 1) for each in candidates]
        if reranker:
            scores = reranker.scores(reranker.features(candidates)).tolist()
        texts = (self.vocabulary.join(each.pieces) for each in candidates)
        return sorted(map(Translation, scores, texts, strict=True), key=lambda each: -each.score)


def _combined(parts: list[list[Translation]], best: int) -> list[Translation]:
    found = [Translation(0, "")]
    for choices in parts:
        longer = (Translation(a.score + b.score, f"{a.text} {b.text}".strip()) for a, b in product(found, choices))
        found = heapq.nlargest(best, longer)
    return found


def attention_maps(folder: Path, sentences: list[str]) -> list[dict[str, object]]:
    """Which source pieces the model attends to as it writes each piece of its translations."""
    if not sentences:
        return []
    translator = Translator([folder])
    with translator.searching(1, attention=True) as search:
        found = translator.find(search, (line[0] for line in translator.parts(sentences) if line))
    skip = len(translator.prefix)
    return [
        {
            "source": source,
            "target": best.pieces,
            "weights": [[round(weight, 3) for weight in row[skip : skip + len(source)]] for row in best.attention],
        }
        for source, [best] in found.items()
        if best.attention
    ]
