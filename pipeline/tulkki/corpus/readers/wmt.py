"""The test sets and system outputs of WMT: SGML until 2020, and XML since."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from tulkki.corpus.readers import markup, text
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.request import NotForThisPair, OtherLanguages, Request, Row, from_rows, with_references
from tulkki.errors import UserError
from tulkki.languages import base_code

_SEGMENT = re.compile(r"(?is)[^>]*?(?:/>|>(.*?)</seg\s*>)")


def sgml_lines(file: File, encoding: str | None) -> list[str]:
    """This is not XML: `&` and `<` stand bare in it, so only its own tags and whole entities are markup."""
    content = text.whole(file, encoding)
    systems = set(re.findall(r'(?i)<doc\s[^<>]*?sysid="([^"]*)"', content))
    if len(systems) > 1:
        raise UserError(f"{file.name} holds several translations ({', '.join(sorted(systems))}). Give each a file.")
    segments = [_SEGMENT.match(part) for part in re.split(r"(?i)<seg\b", content)[1:]]
    if not all(segments):
        raise UserError(f"{file.name} has a <seg> without its </seg>. Close it, or get a whole copy.")
    entity = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
    return [text.unwrap(entity.sub(lambda found: html.unescape(found[0]), each[1] or "")) for each in segments if each]


def _language(version: Any) -> str:
    tag = version.get("lang") or version.get("language", "")
    return str(base_code(tag) or tag)


def _segments(version: Any) -> dict[str, Any]:
    return {segment.get("id", str(index)): segment for index, segment in enumerate(version.iter("seg"), 1)}


def _documents(file: File, encoding: str | None) -> Iterator[Any]:
    """Test suites travel in the same file, without references, and are no part of the test set."""
    return (document for document in markup.elements(file, "doc", encoding=encoding) if not document.get("testsuite"))


def read_xml(file: File, request: Request) -> pl.DataFrame:
    pair = request.pair
    rows: list[Row] = []
    more: dict[str, list[list[str]]] = {code: [] for code in pair}
    seen = set()
    for document in _documents(file, request.encoding):
        versions = defaultdict(list)
        for version in (*document.iterchildren("src"), *document.iterchildren("ref")):
            versions[_language(version)].append(_segments(version))
        seen |= set(versions)
        if not all(code in versions for code in pair):
            continue
        for key, segment in next(iter(versions.values()))[0].items():
            # A translator may have skipped a sentence that another did.
            sides = [[*filter(None, (markup.words(v.get(key)) for v in versions[code]))] or [""] for code in pair]
            rows.append((segment.sourceline, sides[0][0], sides[1][0]))
            for code, side in zip(pair, sides, strict=True):
                more[code].append(side[1:])
    if not rows and len(seen) == 1:
        raise NotForThisPair(f"{file.name} has no references. Score a system's output with `tulkki submit`.")
    if not rows:
        raise OtherLanguages(file.name, seen, pair)
    frame = from_rows(file.name, rows)
    for code, others in more.items():
        if count := max(map(len, others)):
            # Repeating a reference changes no score, and lets every sentence have as many.
            main = frame[pair.column(code)]
            padded = [[*texts, *[own] * count][:count] for texts, own in zip(others, main, strict=True)]
            frame = with_references(frame, pair.column(code), [pl.Series(c) for c in zip(*padded, strict=True)])
    return frame


def xml_lines(file: File, language: str, encoding: str | None) -> list[str]:
    """A system's output where the file has one, and else its first text in the language."""
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for document in _documents(file, encoding):
        source = document.find("src")
        for version in document.iterchildren("hyp", "ref", "src"):
            if _language(version) in (language, ""):
                segments = _segments(version)
                order = segments if source is None else _segments(source)
                name = version.get("system") or version.get("translator", "")
                found[version.tag, name] += [markup.words(segments.get(key)) for key in order]
    systems = [name for kind, name in found if kind == "hyp"]
    if len(systems) > 1:
        raise UserError(f"{file.name} holds several systems' output ({', '.join(systems)}). Give each a file.")
    if not found:
        raise UserError(f"{file.name} has no text in {language}. Check the direction.")
    return found["hyp", systems[0]] if systems else next(iter(found.values()))
