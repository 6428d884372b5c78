"""`tulkki translate`: bytes in and bytes out, with a warning for each line that loses a placeholder or an address."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import BinaryIO

import regex
import webencodings

from tulkki.corpus.patterns import ADDRESS, PLACEHOLDER
from tulkki.errors import UserError
from tulkki.models.runs import Run
from tulkki.models.serving import n_best
from tulkki.models.translate import Request
from tulkki.progress import say
from tulkki.workspace import Workspace

LONGEST_LINE = 1 << 20  # characters
_VERBATIM = regex.compile(f"{PLACEHOLDER}|{ADDRESS}")


def translate_stream(
    workspace: Workspace, run: Run, request: Request, listed: bool, source: BinaryIO, target: BinaryIO
) -> None:
    """`listed` gives each translation a row of its own, after its line's number and its score."""
    typed = source.isatty()
    lines, again = tee(_lines(source))
    outputs = n_best(workspace, run, lines, replace(request, chunk=1) if typed else request)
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
            *whole, rest = (rest + text).split("\n")
            count += len(whole)
            yield from whole
            if len(rest) > LONGEST_LINE:
                raise UserError(f"Line {count + 1} of the input is over {LONGEST_LINE:,} characters. Break it up.")
    except UnicodeDecodeError as error:
        raise UserError(f"Line {count + 1} of the input is not UTF-8. Convert it, as with iconv -t utf-8.") from error
    if rest:
        yield rest
