"""`tulkki translate`: bytes in and bytes out, with a warning for each line that loses a placeholder or an address."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import BinaryIO

import regex
import webencodings

from tulkki.corpus.patterns import ADDRESS, PLACEHOLDER
from tulkki.errors import UserError
from tulkki.models.translate import Request, Translation
from tulkki.progress import say

_MEND = "Save it as plain text, in UTF-8."
LONGEST_LINE = 1 << 20  # characters
NBest = Callable[[Iterable[str], Request], Iterator[list[Translation]]]
_VERBATIM = regex.compile(f"{PLACEHOLDER}|{ADDRESS}")


def translate_stream(n_best: NBest, request: Request, listed: bool, source: BinaryIO, target: BinaryIO) -> None:
    """`listed` gives each translation a row of its own, after its line's number and its score."""
    typed = source.isatty()
    lines, again = tee(_lines(source))
    outputs = n_best(lines, replace(request, chunk=1) if typed else request)
    for number, (found, line) in enumerate(zip(outputs, again, strict=True), 1):
        output = found[0].text
        rows = [f"{number}\t{score:.4f}\t{text}" for score, text in found] if listed else [output]
        target.write("".join(f"{row}\n" for row in rows).encode())
        if typed:
            target.flush()
        if lost := [each for each in _VERBATIM.findall(line) if each.rstrip(".,;:!?)") not in output]:
            say(f"Line {number}: the translation lacks {', '.join(lost)}.")


def _lines(source: BinaryIO) -> Iterator[str]:
    """Only LF ends a line. Normalising turns CR and the other breaks into spaces."""
    count, rest = 0, ""
    try:
        blocks = iter(partial(source.readline, LONGEST_LINE), b"")
        for text in webencodings.iter_decode(blocks, "utf-8", errors="strict")[0]:
            if not count and text.startswith(("{\\rtf", "PK\x03\x04", "%PDF-")):
                raise UserError(f"The input is a formatted document. {_MEND}")
            *whole, rest = (rest + text).split("\n")
            count += len(whole)
            yield from whole
            if len(rest) > LONGEST_LINE:
                raise UserError(f"Line {count + 1} of the input is over {LONGEST_LINE:,} characters. Break it up.")
    except UnicodeDecodeError as error:
        raise UserError(f"Line {count + 1} of the input is not UTF-8. {_MEND}") from error
    if rest:
        yield rest
