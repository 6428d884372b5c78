"""Translators' formats: TMX, and XLIFF 1.2 and 2."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tulkki.corpus.readers import markup
from tulkki.corpus.readers.accelerators import without_accelerators
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.markup import LANG, words
from tulkki.corpus.readers.request import OtherLanguages, Request, Row, from_rows
from tulkki.languages import base_code

_UNFINISHED = frozenset({"new", "needs-translation"})


def read_tmx(file: File, request: Request) -> pl.DataFrame:
    first, second = request.pair
    seen, order = set[str](), dict[str, int]()

    def rows() -> Iterator[Row]:
        for number, unit in enumerate(markup.elements(file, "tu", encoding=request.encoding), 1):
            # TMX 1.1 has no xml: before lang.
            variants = [(each.get(LANG) or each.get("lang", ""), each) for each in unit.iterchildren("{*}tuv")]
            segments: dict[str, str] = {}
            # Of uz-Latn and uz-Cyrl, every unit gives the one that the file has first.
            for tag, variant in sorted(variants, key=lambda each: order.setdefault(each[0].lower(), len(order))):
                code = base_code(tag) or tag
                seen.add(code)
                if code in request.pair and not segments.get(code):
                    segments[code] = words(next(variant.iterchildren("{*}seg"), None))
            if len(segments) == 2:
                yield unit.sourceline or number, *without_accelerators(segments[first], segments[second])

    frame = from_rows(file.name, rows())
    if seen and not seen >= {first, second}:
        raise OtherLanguages(file.name, seen, request.pair)
    return frame


def read_xliff(file: File, request: Request) -> pl.DataFrame:
    pair = request.pair
    seen, wanted = set[str](), False

    def rows() -> Iterator[Row]:
        nonlocal wanted
        for unit in markup.elements(file, "trans-unit", "unit", encoding=request.encoding):
            source, target = _languages(unit)
            seen.update(filter(None, (source, target)))
            # The target's language is optional, and a file without it can only be for the pair's other one.
            if source not in pair or (target and {source, target} != set(pair)):
                continue
            wanted = True
            for line, *sides in _segments(unit) if _is_text(unit) else ():
                if all(sides):
                    original, translation = without_accelerators(*sides)
                    yield (line, original, translation) if source == pair.first else (line, translation, original)

    frame = from_rows(file.name, rows())
    if seen and not wanted:
        raise OtherLanguages(file.name, seen, pair)
    return frame


def _is_text(unit: Any) -> bool:
    return _inherited(unit, "translate") != "no" and unit.get("restype") != "x-gettext-domain-header"


def _translates(target: Any) -> bool:
    """A fuzzy match that no one has reviewed is the translation of some other sentence."""
    state = target.get("state", "")
    unchecked = state.startswith("needs-") and target.get("state-qualifier") == "fuzzy-match"
    return not (state in _UNFINISHED or unchecked or target.get("equiv-trans") == "no")


def _inherited(element: Any, *attributes: str) -> str:
    holders = (element, *element.iterancestors())
    return next((holder.get(key) for holder in holders for key in attributes if holder.get(key)), "")


def _languages(unit: Any) -> tuple[str, str]:
    source, target = _inherited(unit, "source-language", "srcLang"), _inherited(unit, "target-language", "trgLang")
    if not target and (element := unit.find("{*}target")) is not None:
        target = element.get(LANG, "")
    return base_code(source) or source, base_code(target) or target


def _segments(unit: Any) -> Iterator[Row]:
    for segment in unit.iterchildren("{*}segment") if markup.name(unit) == "unit" else [unit]:
        target = segment.find("{*}target")
        if target is None or not _translates(target):
            continue
        # XLIFF 1.2 marks the sentences of a paragraph, on both sides, with matching ids.
        sources, targets = _marked(segment.find("{*}seg-source")), _marked(target)
        if sources and targets:
            yield from ((mark.sourceline, words(mark), words(targets.get(key))) for key, mark in sources.items())
        else:
            yield segment.sourceline, words(segment.find("{*}source")), words(target)


def _marked(element: Any) -> dict[str, Any]:
    marks = () if element is None else element.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}
