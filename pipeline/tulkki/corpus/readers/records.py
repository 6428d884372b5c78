"""JSON, JSON Lines and Parquet: tables whose columns have names, flat or under Hugging Face's `translation`."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import polars as pl

from tulkki.corpus.readers import layout, text
from tulkki.corpus.readers.files import File, check_size
from tulkki.corpus.readers.request import NotForThisPair, Request, from_rows, pairs
from tulkki.corpus.readers.table import SAMPLE_ROWS, cell_text
from tulkki.errors import UserError

# How a file starts that is not a record a line: spread over lines, an array of records, columns, or numbered rows.
_DOCUMENT = re.compile(rb'[{\[]\s*\n|\[\s*[\[{\]]|\{\s*"[^"]*"\s*:\s*(?:\[|\{\s*"\d+")|\{\s*"\d+"\s*:\s*\{')
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(file: File, request: Request) -> pl.DataFrame:
    records = ((number, _flat(file, number, value)) for number, value in _values(file, request))
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        return from_rows(file.name, [])
    keys = list(dict.fromkeys(key for _, record in sample for key in record))[: layout.MAX_COLUMNS]
    rows = [[record.get(key, "") for key in keys] for _, record in sample]
    first, second = _keys(file, keys, rows, request)
    found = ((number, record.get(first, ""), record.get(second, "")) for number, record in chain(sample, records))
    return from_rows(file.name, found)


def _keys(file: File, keys: list[str], rows: list[list[str]], request: Request) -> tuple[str, str]:
    found = layout.find(file.name, [keys, *rows], request, header=0)
    return keys[found.first], keys[found.second]


def _values(file: File, request: Request) -> Iterator[tuple[int, Any]]:
    """Each record with its line, or with its place where the file is one document."""
    start = file.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    sentences = bool(request.only) and file.suffix == ".json" and start.startswith(b"[")
    if sentences or _DOCUMENT.match(start):
        values = _in_document(file, text.whole(file, request.encoding))
        yield from enumerate((record for value in values for record in _records(file, value, sentences)), 1)
        return
    for number, line in enumerate(chain.from_iterable(text.blocks(file, request.encoding)), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                raise _invalid(file, number, error) from error


def _in_document(file: File, document: str) -> Iterator[Any]:
    decoder, space, position = json.JSONDecoder(), re.compile(r"\s*"), len(document) - len(document.lstrip())
    while position < len(document):
        try:
            value, end = decoder.raw_decode(document, position)
        except (ValueError, RecursionError) as error:
            raise _invalid(file, getattr(error, "lineno", 1), error) from error
        yield value
        position = gap.end() if (gap := space.match(document, end)) else end


def _records(file: File, value: Any, sentences: bool) -> list[Any]:
    """From an array, an export that wraps one, or any of the ways in which pandas writes a table."""
    if not isinstance(value, dict) or not value:
        if sentences and isinstance(value, list):
            return [{"text": each} if isinstance(each, str) else each for each in value]
        return list(value) if _holds_records(value) else [value] * bool(value)
    cells = list(value.values())
    if len(wrapped := list(filter(_holds_records, cells))) == 1:
        names = value.get("columns")
        if isinstance(names, list) and all(isinstance(row, list) for row in wrapped[0]):
            return [dict(zip(map(str, names), row, strict=False)) for row in wrapped[0]]
        return list(wrapped[0])
    if all(map(str.isdecimal, value)) and _holds_records(cells):
        return cells
    if all(isinstance(cell, dict) and all(map(str.isdecimal, cell)) for cell in cells):
        rows = dict.fromkeys(row for cell in cells for row in cell)
        return [{name: column.get(row) for name, column in value.items()} for row in rows]
    if all(isinstance(cell, list) for cell in cells) and not wrapped:
        if len(set(map(len, cells))) > 1:
            counts = ", ".join(f"{name} has {len(column):,}" for name, column in value.items())
            raise NotForThisPair(f"{file.name} has columns of different lengths: {counts}. They need the same number.")
        return [dict(zip(value, row, strict=True)) for row in zip(*cells, strict=True)]
    return [value]


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _invalid(file: File, line: int, error: Exception) -> UserError:
    return UserError(f"{file.name}, line {line:,} is not valid JSON: {getattr(error, 'msg', error)}. Mend that line.")


def _flat(file: File, number: int, value: Any) -> dict[str, str]:
    if isinstance(value, list):
        value = {str(index): cell for index, cell in enumerate(value, 1)}
    if not isinstance(value, dict):
        raise NotForThisPair(f'{file.name}, line {number:,} is no record. Write each as {{"en": "...", "fi": "..."}}.')
    flat: dict[str, str] = {}
    for key, cell in value.items():
        if isinstance(cell, dict):
            flat |= {_nested(key, inner): cell_text(item) for inner, item in cell.items()}
        elif not isinstance(cell, list):
            flat[key] = cell_text(cell)
    if _SURROGATE.search("".join([*flat, *flat.values()])):
        raise UserError(f"{file.name}, line {number:,} has half of a \\u escape for one character. Mend that line.")
    return flat


def _nested(outer: str, inner: str) -> str:
    return inner if outer == "translation" else f"{outer}.{inner}"


def read_parquet(file: File, request: Request) -> pl.DataFrame:
    try:
        frame = pl.read_parquet(io.BytesIO(file.read()))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise UserError(f"{file.name} is damaged or cut short: it is not whole Parquet. Get a whole copy.") from error
    check_size(file.name, int(frame.estimated_size()))
    columns: dict[str, pl.Series] = {}
    for column in frame:
        if isinstance(column.dtype, pl.Struct):
            columns |= {_nested(column.name, field.name): field for field in column.struct.unnest()}
        else:
            columns[column.name] = column
    flat = {
        key: column for key, column in columns.items() if not column.dtype.is_nested() and column.dtype != pl.Binary
    }
    if frame.is_empty():
        return from_rows(file.name, [])
    rows = [list(map(cell_text, row)) for row in pl.DataFrame(flat).head(SAMPLE_ROWS).iter_rows()]
    sides = (flat[key].cast(pl.String) for key in _keys(file, list(flat), rows, request))
    return pairs(file.name, pl.int_range(1, len(frame) + 1, eager=True), *sides)
