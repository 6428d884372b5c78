"""One language's text: plain lines, a column of a table, or that language's side of a bilingual file."""

import re
from dataclasses import replace

import polars as pl

from tulkki.corpus.readers import aligned, collection, formats, naming
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.request import NotForThisPair, OtherLanguages, Request, pairs
from tulkki.languages import Direction, base_code, language_name
from tulkki.progress import say


def read(file: File, language: str, request: Request) -> pl.DataFrame:
    """The columns `first`, which holds the text, and `origin`."""
    if _is_plain(file, request):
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
    return frame.select(first=request.pair.column(language), origin="origin").filter(
        pl.col("first").str.contains(r"\S")
    )


def read_all(name: str, files: list[File], language: str, request: Request) -> pl.DataFrame:
    """Of a folder or an archive. Where some plain files are named for the language, the others are in other ones."""
    plain = {file.name: aligned.language_in_name(file, request.pair) for file in files if _is_plain(file, request)}
    wanted = language if language in plain.values() else None
    if wanted and (unnamed := [file for file in files if plain.get(file.name, wanted) is None]):
        say(f"{name}: passed over {collection.some(unnamed)}, as not named for {language_name(language)}.")
    frames, reasons = [], []
    for file in files:
        if plain.get(file.name, wanted) == wanted and not _is_for_others(file, language, request):
            try:
                frames.append(read(file, language, request))
            except NotForThisPair as error:
                reasons.append(f" {error}")
    if not frames:
        raise NotForThisPair(f"{name} has no file of {language_name(language)} text.{''.join(reasons[:1])}")
    return pl.concat(frames)


def _is_plain(file: File, request: Request) -> bool:
    kind = formats.kind(file)
    return kind == "sgml" or (kind == "text" and not request.columns and not collection.has_tabs(file))


def _is_for_others(file: File, language: str, request: Request) -> bool:
    """True for en-es.tsv, where Finnish is wanted."""
    return naming.other_pair_in_file_name(file.name, request.pair) and language not in re.findall("[a-z]+", file.name)
