"""Human judgement: a blind A/B sheet goes out, and a speaker's answers come back."""

import random
import re
import secrets
import unicodedata
from collections import Counter
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from tulkki.corpus import spelling
from tulkki.corpus.readers.table import grids
from tulkki.errors import UserError
from tulkki.languages import Direction, language_name
from tulkki.leaderboard.board import board
from tulkki.leaderboard.events import Judgement, Sheet, read_output
from tulkki.leaderboard.exports import csv_text
from tulkki.leaderboard.pages import writing_direction
from tulkki.leaderboard.submissions import choose_test
from tulkki.leaderboard.texts import read_test
from tulkki.settings.base import suggestion
from tulkki.settings.sources import known_encoding
from tulkki.store import replacing
from tulkki.workspace import Workspace

QUESTION = "Which is better: A, B or same?"
ANSWER_COLUMN = 4  # counted from the id's
ROW_ID = re.compile(r"q-([0-9a-f]{8})-(\d+)")
# A speaker's keyboard may be Cyrillic, where а and в look the same as capitals.
ANSWERS = {"a": "A", "а": "A", "b": "B", "в": "B", "same": "same", "tie": "same", "equal": "same", "=": "same"}


def write_sheet(
    workspace: Workspace, direction: Direction, systems: tuple[str, str], test: str | None, size: int, path: Path
) -> Sheet:
    """Draws sentences on which the two systems differ, in random order, with each system as A half of the time."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise UserError(f"{path} must end in .xlsx or .csv.")
    if path.exists():
        raise UserError(f"{path} exists, and may hold a speaker's answers. Choose another name.")
    found = board(workspace, [direction])
    if not found:
        raise UserError(f"{direction} has no scores yet. Train or submit two systems first.")
    tables = {table.test: table for table in found[0].tables}
    table = tables[choose_test(list(tables), test, direction)]
    folders = {row.score.system: row.score.outputs for row in table.rows}
    for system in systems:
        if system not in folders:
            raise UserError(
                f"{direction} has no system {system!r} on {table.test}. {suggestion(system, list(folders))}"
            )

    # One spelling for both, or a speaker could tell the systems apart by their apostrophes.
    rules = spelling.rules(workspace, direction.target)
    first, second = (spelling.unify(read_output(workspace.kept.root / folders[each]), rules) for each in systems)
    differing = [row for row in range(len(first)) if first[row].split() != second[row].split()]
    if not differing:
        raise UserError(f"{systems[0]} and {systems[1]} give the same translations, so there is nothing to judge.")
    sentences = random.sample(differing, min(size, len(differing)))
    sheet = Sheet(
        code=secrets.token_hex(4),
        direction=direction,
        test=table.test,
        test_digest=table.digest,
        systems=systems,
        outputs=(folders[systems[0]], folders[systems[1]]),
        sentences=sentences,
        swapped=random.sample([False, True] * ((len(sentences) + 1) // 2), len(sentences)),
    )
    sources = read_test(workspace, found[0].corpora[-1], direction, table.test).sources
    rows = [["Id", language_name(direction.source), "A", "B", QUESTION, "Comment"]]
    for number, (row, swapped) in enumerate(zip(sentences, sheet.swapped, strict=True), 1):
        a, b = (second[row], first[row]) if swapped else (first[row], second[row])
        rows.append([f"q-{sheet.code}-{number}", sources[row], a, b, "", ""])
    with replacing(path) as draft:
        (_write_csv if path.suffix.lower() == ".csv" else _write_workbook)(rows, draft)
        workspace.record(direction.pair).append(sheet)
    return sheet


def _write_csv(rows: list[list[str]], path: Path) -> None:
    # Excel needs the byte order mark to read UTF-8.
    path.write_text(csv_text(rows), encoding="utf-8-sig")


def _write_workbook(rows: list[list[str]], path: Path) -> None:
    book = Workbook()
    page = book.worksheets[0]
    for column, (cells, width) in enumerate(zip(zip(*rows, strict=True), (15, 45, 45, 45, 18, 25), strict=True), 1):
        page.column_dimensions["ABCDEF"[column - 1]].width = width
        order = 2 if writing_direction(list(cells[1:])) == "rtl" else 1
        for row, text in enumerate(cells, 1):
            cell = page.cell(row, column, ILLEGAL_CHARACTERS_RE.sub(" ", text))
            cell.data_type, cell.number_format = "s", "@"  # text, even where it starts with =
            cell.alignment = Alignment(wrap_text=True, vertical="top", readingOrder=order)
            if row == 1:
                cell.font = Font(bold=True)
            elif column == ANSWER_COLUMN + 1:
                cell.fill = PatternFill("solid", fgColor="FFF6D6")
    choices = DataValidation(type="list", formula1='"A,B,same"', allow_blank=True)
    choices.add(f"E2:E{len(rows)}")
    page.add_data_validation(choices)
    page.freeze_panes = "A2"
    book.save(path)


def _plain(cell: str) -> str:
    """Without what keyboards and autocorrection add: capitals, wide letters, quotes and a full stop."""
    return unicodedata.normalize("NFKC", cell).casefold().strip(" .!'\"“”‘’。")


def read_sheet(workspace: Workspace, path: Path, judge: str, encoding: str | None = None) -> tuple[Sheet, Judgement]:
    """Records a filled sheet. Rows may be sorted, deleted or left blank; a judge's later reading counts."""
    sheets = {sheet.code: sheet for pair in workspace.pairs() for sheet in workspace.record(pair).read(Sheet)}
    sheet, asked_in = None, None
    counts: Counter[str] = Counter()
    done = set()
    tables = grids(path, known_encoding(encoding))
    for place, cells in ((f"{name}, row {n}", row) for name in tables for n, row in enumerate(tables[name], 1)):
        cells = [cell.strip() for cell in cells]
        asked_in = cells.index(QUESTION) if QUESTION in cells else asked_in
        found = next(
            ((column, match) for column, cell in enumerate(cells) if (match := ROW_ID.fullmatch(_plain(cell)))), None
        )
        if found is None:
            continue
        column, match = found
        sheet = sheet or sheets.get(match[1])
        number = int(match[2])
        if sheet is None:
            raise UserError(f"{path} is a sheet from another workspace. Read it where it was made.")
        if match[1] != sheet.code or not 1 <= number <= len(sheet.sentences) or number in done:
            raise UserError(f"{place}: {match[0]} is repeated, or is from another sheet. Remove the row.")
        done.add(number)
        column = column + ANSWER_COLUMN if asked_in is None else asked_in
        given = cells[column] if column < len(cells) else ""
        if not given:
            continue
        if (answer := ANSWERS.get(_plain(given))) is None:
            raise UserError(f"{place}: {given!r} is no answer. Write A, B or same; nothing was recorded.")
        counts[
            "ties" if answer == "same" else "wins" if (answer == "B") == sheet.swapped[number - 1] else "losses"
        ] += 1
    if sheet is None:
        raise UserError(f"{path} has no Id column of a judgement sheet. Make a sheet with `tulkki judge sheet`.")
    if not counts:
        raise UserError(f"{path} has no answers yet. Write A, B or same under {QUESTION!r}")
    judgement = Judgement(
        sheet=sheet.code, judge=judge, wins=counts["wins"], ties=counts["ties"], losses=counts["losses"]
    )
    workspace.record(sheet.direction.pair).append(judgement)
    return sheet, judgement
