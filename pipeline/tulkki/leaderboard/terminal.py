"""The board in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid

from tulkki.languages import Direction
from tulkki.leaderboard import wording
from tulkki.leaderboard.board import METRICS, Entry, Table, tables
from tulkki.workspace import Workspace

NARROW = 110


def show(workspace: Workspace, directions: list[Direction] | None = None) -> None:
    found = tables(workspace, directions)
    if not found:
        print("No scores yet. Train a system with `tulkki train`, or score an outside one with `tulkki submit`.")
        return
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    for table in found:
        marks = "".join(f", {mark.label}" for mark in wording.table_marks(table))
        console.print(f"{table.direction} on {table.test}: {table.sentences:,} sentences{marks}", style="bold")
        console.print(_grid(table, console.width >= NARROW))
        for line in (*wording.footnotes(table), *(f"Speakers: {verdict}" for verdict in table.verdicts)):
            console.print(line, soft_wrap=True)
        for line in wording.signatures(table):
            console.print(line, style="dim", soft_wrap=True)
        console.print()
    console.print(wording.LEGEND)


def _grid(table: Table, wide: bool) -> Grid:
    rows = [_cells(entry, wide) for entry in table.entries]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name in columns:
        words = name in ("System", "Notes")
        grid.add_column(name, justify="left" if words else "right", no_wrap=not words, overflow="fold")
    for entry, row in zip(table.entries, rows, strict=True):
        grid.add_row(*(row[name] for name in columns), style="bold" if entry.rank == 1 else "")
        for seed in entry.rows if entry.spread else []:
            cells = {name: f"{getattr(seed.score.measures, metric):.2f}" for metric, name in METRICS.items()}
            cells |= {"System": f"  {seed.score.system}", "Notes": f"seed {seed.score.seed}"}
            grid.add_row(*(cells.get(name, "") for name in columns), style="dim")
    return grid


def _cells(entry: Entry, wide: bool) -> dict[str, str]:
    run = entry.run if wide else None
    return {
        "#": str(entry.rank or "-"),
        "System": entry.name,
        "BLEU": wording.score(entry, "bleu"),
        "95%": "{:.1f}-{:.1f}".format(*entry.bleu_ci),
        "chrF++": wording.score(entry, "chrf"),
        "TER": wording.score(entry, "ter"),
        "vs copy": wording.gain(entry.over_baseline) if wide else "",
        "Transfer": wording.gain(entry.over_no_parent),
        "Pairs": f"{run.train_pairs:,}" if run else "",
        "Time": wording.duration(run.train_seconds) if run else "",
        "Size": wording.size(run.parameters) if run else "",
        "Notes": ", ".join(mark.label for mark in wording.entry_marks(entry)),
    }
