"""Two files of one language each, line for line."""

import re

import polars as pl

from tulkki.corpus.readers import formats, layout, naming
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.request import Request, pairs
from tulkki.corpus.readers.table import SAMPLE_ROWS
from tulkki.errors import UserError
from tulkki.languages import Pair, base_code, language_name


def language_in_name(file: File, pair: Pair) -> str | None:
    """Any language at the end of the name, as in train.de; else one of the pair's, anywhere in it."""
    if re.fullmatch(r"\.[a-z]{2}", file.suffix) and (code := base_code(file.suffix[1:])):
        return code
    named = naming.in_file_name(file.plain_name, pair)
    return named[0] if named else None


def read(left: File, right: File, request: Request) -> pl.DataFrame:
    pair, name = request.pair, f"{left.name} and {right.name}"
    sides = [formats.one_side(file, code, request.encoding) for file, code in zip((left, right), pair, strict=True)]
    if all(lines.is_empty() for lines in sides):
        return pairs(left.name, pl.Series(dtype=pl.Int64), *sides)
    if all(_is_table(file, request) for file in (left, right)):
        raise UserError(f"{name} each have columns of their own. Add them one at a time.")
    shortest = min(map(len, sides))
    if all((lines.slice(shortest).str.strip_chars() == "").all() for lines in sides):
        # Blank lines after the other file's end are an editor's, and can put nothing out of line.
        sides = [lines.head(shortest) for lines in sides]
    check_lengths(left.name, len(sides[0]), right.name, len(sides[1]))
    if request.columns:
        in_order = layout.chosen(name, request, [left.name, right.name], 2) == (0, 1)
    else:
        in_order = _is_in_order(left, right, [lines.head(SAMPLE_ROWS).to_list() for lines in sides], request)
    first, second = sides if in_order else reversed(sides)
    return pairs((left if in_order else right).name, pl.int_range(1, len(first) + 1, eager=True), first, second)


def _is_table(file: File, request: Request) -> bool:
    lines = file.head.splitlines()[:-1]
    return not request.columns and bool(lines) and all(b"\t" in line.strip() for line in lines)


def check_lengths(left: str, left_lines: int, right: str, right_lines: int) -> None:
    if left_lines != right_lines:
        raise UserError(
            f"{left} has {left_lines:,} lines and {right} has {right_lines:,}. "
            "Aligned files need the same number; nothing was imported."
        )


def _is_in_order(left: File, right: File, samples: list[list[str]], request: Request) -> bool:
    pair, name = request.pair, f"{left.name} and {right.name}"
    codes = [language_in_name(file, pair) for file in (left, right)]
    for file, code in zip((left, right), codes, strict=True):
        if code and code not in pair:
            raise UserError(
                f"{file.name} is named as {language_name(code)}, which is not in {pair}. "
                f"If the name misleads, give the files' languages in order, such as --columns {','.join(pair)}."
            )
    if set(codes) != set(pair):
        return layout.is_in_order(name, samples[0], samples[1], request)
    first, second = samples if codes[0] == pair.first else reversed(samples)
    layout.refuse_swapped(name, first, second, pair)
    return codes[0] == pair.first
