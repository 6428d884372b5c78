"""Tables of any kind: TSV, CSV and spreadsheets."""

import io
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from tulkki.corpus.readers import delimited, formats, layout
from tulkki.corpus.readers.delimited import JOINT, Table
from tulkki.corpus.readers.files import File, in_archive
from tulkki.corpus.readers.request import NotForThisPair, Request, from_rows, pairs
from tulkki.errors import UserError
from tulkki.progress import say
from tulkki.settings.base import suggestion

SAMPLE_ROWS = 1000


def grids(path: Path, encoding: str | None = None) -> dict[str, list[list[str]]]:
    """The cells of a table, or of each sheet of a workbook, under its name. Empty rows keep their place."""
    file = File.at(path)
    tables = _sheets(file) if formats.kind(file) == "spreadsheet" else [delimited.read(file, encoding)]
    return {table.name: list(table.rows()) for table in tables}


def read_delimited(file: File, request: Request) -> pl.DataFrame:
    table = delimited.read(file, request.encoding, prose=bool(request.only and not request.columns))
    return to_pairs(table, request, regular=table.separator == JOINT)


def read_spreadsheet(file: File, request: Request) -> pl.DataFrame:
    frames, passed = {}, []
    for sheet in (sheets := _sheets(file, request.sheets)):
        try:
            frames[sheet.name] = to_pairs(sheet, request)
        except NotForThisPair as error:
            passed.append(error)
        except UserError as error:
            raise UserError(f"{error}{' Or leave it out, with --sheet.' * (len(sheets) > 1)}") from error
    if passed and (request.sheets or not frames):
        raise passed[0]
    for reason in passed:
        say(f"Passed over a sheet: {reason}")
    if len(frames) > 1 and not request.sheets:
        counts = ", ".join(f"{len(frame):,} rows of {name}" for name, frame in frames.items())
        say(f"Read {counts}. If only some sheets hold text to train on, name them with --sheet.")
    return pl.concat(frames.values()) if frames else from_rows(file.name, [])


def _sheets(file: File, wanted: list[str] | None = None) -> list[Table]:
    """The named ones, or else all that are visible."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with ExitStack() as stack:
        # A workbook is an archive too, with the same limit on its size.
        in_archive(file, stack)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = [_sheet_name(file, book.sheet_names, each) for each in wanted] if wanted else names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        cells = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items() if sheet.height}
    except CalamineError as error:
        mend = "Save it again as xlsx, with no stray cell far from the table."
        raise UserError(f"{file.name} cannot be opened as a spreadsheet ({error}). {mend}") from error
    return [
        Table.of(
            f"{file.name}[{name}]" if wanted or len(cells) > 1 else file.name, (map(cell_text, row) for row in grid)
        )
        for name, grid in cells.items()
    ]


def _sheet_name(file: File, names: list[str], given: str) -> str:
    for name in names:
        if name.strip().casefold() == given.strip().casefold():
            return name
    raise UserError(f"{file.name} has no sheet {given!r}. {suggestion(given, names)}")


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def to_pairs(table: Table, request: Request, regular: bool = False) -> pl.DataFrame:
    """Uses up the table. In a `regular` one, a cell beyond the usual last shows that a separator was meant as text."""
    sample = table.sample(SAMPLE_ROWS)
    if not any("".join(row).strip() for row in sample):
        return from_rows(table.name, [])
    found = layout.find(table.name, sample, request)
    if found.header is None:
        start, heading = 0 if request.only and not found.first else _title_rows(sample), ["", ""]
        width = Counter(len(row) for row in sample[start:] if row).most_common(1)[0][0]
    else:
        header = [*sample[found.header], *[""] * max(found.first, found.second)]
        start, heading = found.header + 1, [header[found.first].strip(), header[found.second].strip()]
        width = len(sample[found.header])
    first, second = pl.col("first"), pl.col("second")
    blank = (first == "") & (second == "")
    # Files that were joined end to end repeat their header.
    repeated = (first == heading[0]) & (second == heading[1])
    frames, done, wide = [], 0, list[int]()
    while table.blocks:
        cells = table.blocks.pop(0).str.split(table.separator)
        numbers = pl.int_range(done + 1, done + 1 + len(cells), eager=True)
        done += len(cells)
        cells, numbers = cells.filter(numbers > start), numbers.filter(numbers > start)
        if (cells.list.len() > width).any():
            wide.extend(numbers.filter(cells.list.slice(width).list.join("").str.strip_chars() != ""))
        if regular and wide:
            raise UserError(
                f"{table.name}, row {wide[0]:,} has more than the table's {width} cells. "
                "Put quotation marks around a cell that holds the separator, or save the file as TSV."
            )
        sides = (table.column(cells, index) for index in (found.first, found.second))
        frames.append(pairs(table.name, numbers, *sides).filter(~blank & ~repeated))
    if wide:
        more = f" (and {len(wide) - 1:,} more)" if wide[1:] else ""
        say(f"{table.name}, row {wide[0]:,}{more}: cells after the first {width} are left out. Check for a stray tab.")
    return pl.concat(frames)


def _title_rows(sample: list[list[str]]) -> int:
    """A sentence that lacks its translation is no title: it stays, to be rejected with a reason."""
    start = 0
    for index, row in enumerate(sample[: layout.TITLE_ROWS]):
        if "".join(row[1:]).strip():
            break
        if len(row) < 2 or not row[0].rstrip().endswith(tuple(".?!।")):
            start = index + 1
    return start if any(sample[start:]) else 0
