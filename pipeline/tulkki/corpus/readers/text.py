"""Bytes to text, and text to lines."""

from collections.abc import Iterator

import polars as pl
import webencodings

from tulkki.corpus.readers.files import File
from tulkki.errors import UserError

MAX_CHARACTERS = 1_000_000
MAX_LINES = 100_000_000
_BLOCK_BYTES = 2**21
# A tab, and all that some program or other takes for the end of a line.
_BREAK = "[\t\n\r\x0b\x0c\x1c-\x1f\x85\u2028\u2029]"


def _decoded(file: File, encoding: str | None) -> Iterator[str]:
    """Piece by piece, since a Python string of a whole corpus can take four times its size."""
    decoder = webencodings.IncrementalDecoder(encoding or "utf-8", errors="strict")
    line = 1
    with file.open() as stream:
        while True:
            data = stream.read(_BLOCK_BYTES)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                line += error.object[: error.start].count(b"\n")
                raise UserError(
                    f"{file.name}, line {line:,}: byte 0x{error.object[error.start]:02X} is not {encoding or 'UTF-8'}. "
                    "Save the file as UTF-8, or name its `encoding` (such as --encoding windows-1252)."
                ) from error
            # A stray NUL is dirt in a crawl. Many are a sign that this is no text in this encoding.
            if text.count("\0") * 20 > len(text) > 0:
                raise UserError(
                    f"{file.name}, line {line:,}: this is not {encoding or 'UTF-8'} text. "
                    "If it is UTF-16 without a byte order mark, name its `encoding` (--encoding utf-16le)."
                )
            line += text.count("\n")
            yield text
            if not data:
                return


def whole(file: File, encoding: str | None) -> str:
    return "".join(_decoded(file, encoding))


def blocks(file: File, encoding: str | None) -> Iterator[pl.Series]:
    """The file's lines, many at a time. Only LF and CRLF end a line."""
    rest, done = "", 0
    for text in _decoded(file, encoding):
        *complete, rest = (rest + text).replace("\r\n", "\n").split("\n")
        if max(map(len, [*complete, rest])) > MAX_CHARACTERS:
            number = next(n for n, line in enumerate([*complete, rest], done + 1) if len(line) > MAX_CHARACTERS)
            raise too_long(f"{file.name}, line {number:,}")
        if (done := done + len(complete)) > MAX_LINES:
            raise UserError(f"{file.name} has over {MAX_LINES:,} lines, which is the limit. Add a part.")
        if complete:
            yield pl.Series(complete, dtype=pl.String)
    if rest:
        # A file with no LF at all, as Excel's "CSV (Macintosh)" is, ends its lines with CR.
        yield pl.Series([rest] if done else rest.removesuffix("\r").split("\r"))


def lines(file: File, encoding: str | None) -> pl.Series:
    return pl.concat([pl.Series(dtype=pl.String), *map(one_line, blocks(file, encoding))])


def too_long(place: str) -> UserError:
    return UserError(f"{place} has over {MAX_CHARACTERS:,} characters, which is the limit. Give each pair its own row.")


def one_line(texts: pl.Series) -> pl.Series:
    texts = texts.fill_null("")
    return texts.str.replace_all(f"\r\n|{_BREAK}", " ") if texts.str.contains(_BREAK).any() else texts


def unwrap(text: str) -> str:
    """Joins text that a file's layout spreads over indented lines."""
    if "\n" not in text:
        return text.strip(" \t\r")
    return " ".join(filter(None, (line.strip(" \t\r") for line in text.split("\n"))))
