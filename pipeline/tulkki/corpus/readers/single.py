"""One language's text: plain lines, a column of a table, or that language's side of a bilingual file."""

from dataclasses import replace

import polars as pl

from tulkki.corpus.readers import aligned, collection, formats
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.request import NotForThisPair, OtherLanguages, Request, pairs
from tulkki.languages import Direction, base_code, language_name


def read(file: File, language: str, request: Request) -> pl.DataFrame:
    """The columns `first`, which holds the text, and `origin`."""
    kind = formats.kind(file)
    if kind == "sgml" or (kind == "text" and not request.columns and not collection.has_tabs(file)):
        lines = formats.one_side(file, language, request.encoding)
        frame = pairs(file.name, pl.int_range(1, len(lines) + 1, eager=True), lines, lines)
    else:
        try:
            frame = formats.read(file, request)
        except OtherLanguages as error:
            # The other side is not used, so it may be in any language.
            codes = set(filter(None, map(base_code, error.found)))
            if language not in codes or len(codes) < 2:
                raise
            request = replace(request, pair=Direction(language, min(codes - {language})).pair)
            frame = formats.read(file, request)
    # An empty line parts paragraphs, and is no sentence.
    return frame.select(first=request.pair.column(language), origin="origin").filter(pl.col("first") != "")


def read_all(name: str, files: list[File], language: str, request: Request) -> pl.DataFrame:
    """Of a folder or an archive, every file that is not named for another language."""
    frames, reasons = [], []
    for file in files:
        plain = formats.kind(file) in ("text", "sgml") and not collection.has_tabs(file)
        if not plain or aligned.language_in_name(file, request.pair) in (None, language):
            try:
                frames.append(read(file, language, request))
            except NotForThisPair as error:
                reasons.append(f" {error}")
    if not frames:
        raise NotForThisPair(f"{name} has no file of {language_name(language)} text.{''.join(reasons[:1])}")
    return pl.concat(frames)
