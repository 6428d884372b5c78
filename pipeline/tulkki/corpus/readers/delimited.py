"""TSV and CSV: which separator a file has, and whether its quotation marks are syntax or text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched, islice

import polars as pl

from tulkki.corpus.readers import text
from tulkki.corpus.readers.files import File
from tulkki.errors import UserError

_SEPARATORS = ("\t", " ||| ", ";", ",", "|")
_QUOTED = r'"(?:[^"]++|"")*+"'
_DOUBLED = '^"[^"]*(""[^"]*)+"$'
# The ASCII unit separator, which leaves a cell's own tabs and line breaks as they are.
JOINT = "\x1f"


@dataclass(frozen=True)
class Table:
    """Each row is one string of cells, since Polars holds and splits those far faster than lists from Python."""

    name: str
    blocks: list[pl.Series]
    separator: str = JOINT

    @staticmethod
    def of(name: str, rows: Iterable[Iterable[str]]) -> Table:
        joined = (JOINT.join([cell.replace(JOINT, " ") for cell in row]) for row in rows)
        return Table(name, [pl.Series(batch) for batch in batched(joined, 20_000, strict=False)])

    def rows(self) -> Iterator[list[str]]:
        return (line.split(self.separator) if line else [] for line in _lines(self.blocks))

    def sample(self, size: int) -> list[list[str]]:
        """The first rows, and as many from all over the rest: a sorted table's first rows are not typical of it."""
        lines = pl.concat([pl.Series(dtype=pl.String), *self.blocks])
        spread = lines.slice(size).gather_every(len(lines) // size + 1)
        return list(Table(self.name, [lines.head(size), spread], self.separator).rows())

    def column(self, cells: pl.Series, index: int) -> pl.Series:
        """From a block that has been split into cells."""
        texts = cells.list.get(index, null_on_oob=True).str.strip_chars()
        if self.separator == JOINT or not texts.str.contains('""', literal=True).any():
            return texts
        # In a plain file, a row is a spreadsheet's only where both languages double their quotation marks.
        doubled = pl.element().str.strip_chars().str.contains(_DOUBLED)
        escaped = (cells.list.eval(doubled).list.sum() > 1) & texts.str.contains(_DOUBLED).fill_null(False)
        return texts.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True).zip_with(escaped, texts)


def _lines(blocks: list[pl.Series]) -> Iterator[str]:
    return (line for block in blocks for line in block)


def read(file: File, encoding: str | None, separator: str | None = None, prose: bool = False) -> Table:
    """`prose` says that the file may be a single column, whose commas are text."""
    blocks = list(text.blocks(file, encoding))
    sample = list(islice((line for line in _lines(blocks) if line.strip()), 500))
    if sample and (declared := re.fullmatch(r"sep=([\t,;|: ])", sample[0])):
        separator = declared[1]
        blocks[0] = blocks[0].replace(sample[0], "")
    separator = separator or _separator(sample, file.suffix, prose)
    if separator in ",;" or (len(separator) == 1 and _is_quoted(blocks, separator)):
        return Table.of(file.name, _parsed(file.name, blocks, separator))
    return Table(file.name, blocks, separator)


def _separator(sample: list[str], suffix: str, prose: bool) -> str:
    """The one that cuts the most rows into the same number of cells. Prose has commas, so those must be regular."""
    if not sample or (suffix != ".csv" and (prose or sum("\t" in line for line in sample) * 2 >= len(sample))):
        return "\t"
    cells_only = re.sub(rf"(?m)(?:^|(?<=[\t;,|])) ?{_QUOTED}(?=[\t;,|]|$)", "x", "\n".join(sample)).split("\n")

    def regularity(separator: str) -> float:
        counts = Counter(line.count(separator) for line in cells_only if separator in line)
        return max(counts.values(), default=0) / len(cells_only)

    best = max(_SEPARATORS, key=regularity)
    if prose:
        return best if regularity(best) > 0.5 else "\t"
    titles = min(3, len(cells_only) // 2) / len(cells_only)
    return best if regularity(best) > (0 if suffix == ".csv" else min(0.9, 0.99 - titles)) else "\t"


def _is_quoted(blocks: list[pl.Series], separator: str) -> bool:
    """True where every quotation mark stands as a spreadsheet would write it, and something shows that one did."""
    marked = "\n".join(_lines([block.filter(block.str.contains('"', literal=True)) for block in blocks]))
    cell = rf'(?:{_QUOTED}|[^"\n{separator}]*+)'
    if not marked or not re.fullmatch(rf"{cell}(?:[\n{separator}]{cell})*+", marked):
        return False
    quoted = [found[1:-1] for found in re.findall(_QUOTED, marked)]
    if any('""' in cell for cell in quoted):
        return True
    # A quotation that opens in one row and closes in another is text, as is one that spans a row's only two cells.
    if any(separator in cell and "\n" in cell for cell in quoted):
        return False
    bare = re.sub(_QUOTED, "", marked).split("\n")
    if any(separator in cell or "\n" in cell for cell in quoted):
        widths = pl.concat(blocks).str.count_matches(separator, literal=True)
        usual = widths.filter(widths > 0).mode().min() or 0
        return all(line.count(separator) == usual for line in bare)
    # Some programs quote all text, and Excel quotes every cell that has a comma.
    unmarked = pl.concat([block.filter(~block.str.contains('"', literal=True)) for block in blocks])
    if unmarked.str.contains(rf"\w[{separator}]").sum() <= 1 < len(bare) and not re.search(r"[^\W\d]", "".join(bare)):
        return True
    commas = "," in "".join(bare) or unmarked.str.contains(",", literal=True).any()
    return not commas and all("," in cell for cell in quoted)


def _parsed(name: str, blocks: list[pl.Series], separator: str) -> Iterator[list[str]]:
    def drained() -> Iterator[str]:
        while blocks:
            yield from (f"{line}\n" for line in blocks.pop(0).str.replace_all("\r", " ", literal=True))

    csv.field_size_limit(text.MAX_CHARACTERS)
    reader = csv.reader(drained(), delimiter=separator, strict=True, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{name}, line {line:,}: a quotation mark opens a cell and does not close it ({error}). "
            'Write a quotation mark inside a cell as "", or save the file as TSV.'
        ) from error
