"""The board in a terminal. Columns are padded here, since Rich's tables take longer than the rest of the command."""

import shutil
import sys

from rich.console import Console
from rich.text import Text

from tulkki.languages import Direction
from tulkki.leaderboard import wording
from tulkki.leaderboard.board import METRICS, Entry, Table, tables
from tulkki.leaderboard.events import Score, not_withdrawn
from tulkki.workspace import Workspace

Line = tuple[str, str]  # its text and its style

GAP = "  "
ASCII = str.maketrans("─±", "-~")
# The columns that a narrow terminal loses, in this order.
SPARE = ("Size", "Time", "vs copy", "Synthetic", "Pairs", "TER", "vs alone")


def show(workspace: Workspace, directions: list[Direction] | None = None) -> None:
    found = tables(workspace, directions)
    if not found:
        print("No scores yet. Train a system with `tulkki train`, or score an outside one with `tulkki submit`.")
        scores = (score for pair in workspace.pairs() for score in not_withdrawn(workspace.record(pair), Score))
        if any(score.origin != "baseline" and score.direction in (directions or [score.direction]) for score in scores):
            print("After a test set has changed, `tulkki publish` scores the systems on it.")
        return
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines: list[Line] = []
    for table in found:
        marks = "".join(f", {mark.label}" for mark in wording.table_marks(table))
        lines.append((f"{table.direction} on {table.test}: {table.sentences:,} sentences{marks}", "bold"))
        lines += _grid(table, room)
        lines += [(note, "") for note in wording.footnotes(table)]
        lines += [(f"Speakers: {verdict}", "") for verdict in table.verdicts]
        lines += [(signature, "dim") for signature in wording.signatures(table)]
        lines.append(("", ""))
    console = Console()
    if console.options.ascii_only:
        lines = [(text.translate(ASCII).encode("ascii", "replace").decode(), style) for text, style in lines]
    console.print(Text.assemble(*((f"{text}\n", style) for text, style in lines), wording.LEGEND), soft_wrap=True)


def _grid(table: Table, room: int) -> list[Line]:
    rows = []
    for entry in table.entries:
        rows.append((_cells(table, entry), "bold" if entry.rank == 1 else ""))
        for seed in entry.rows if entry.spread else []:
            cells = {name: f"{getattr(seed.score.measures, metric):.2f}" for metric, name in METRICS.items()}
            rows.append((cells | {"System": f"  {seed.score.system}", "Notes": f"seed {seed.score.seed}"}, "dim"))
    longest = {name: max(len(cells.get(name, "")) for cells, _ in rows) for name in rows[0][0]}
    widths = {name: max(width, len(name)) for name, width in longest.items() if width}

    def rule() -> str:
        return "─" * (sum(widths.values()) + len(GAP) * (len(widths) - 1))

    def line(cells: dict[str, str]) -> str:
        return GAP.join(
            cells.get(name, "").ljust(width) if name in ("System", "Notes") else cells.get(name, "").rjust(width)
            for name, width in widths.items()
        ).rstrip()

    for name in SPARE:
        if len(rule()) > room:
            widths.pop(name, None)
    header = line({name: name for name in widths})
    return [(header, ""), (rule()[:room], "dim"), *((line(cells), style) for cells, style in rows)]


def _cells(table: Table, entry: Entry) -> dict[str, str]:
    run = entry.own
    return {
        "#": str(entry.rank or "-"),
        "System": entry.name,
        "BLEU": wording.score(entry, "bleu"),
        "95%": "{:.1f}-{:.1f}".format(*entry.bleu_ci),
        "chrF++": wording.score(entry, "chrf"),
        "TER": wording.score(entry, "ter"),
        "vs copy": wording.gain(entry.over_baseline),
        "vs alone": wording.gain(entry.over_no_parent),
        "Pairs": f"{run.train_pairs:,}" if run else "",
        "Synthetic": wording.synthetic(entry),
        "Time": wording.duration(run.train_seconds) if run else "",
        "Size": wording.size(run.parameters) if run else "",
        "Notes": ", ".join(mark.label for mark in wording.entry_marks(table, entry)),
    }
