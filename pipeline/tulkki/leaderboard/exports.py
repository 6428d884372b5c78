"""Tables for papers and programs: JSON, CSV, Markdown and LaTeX, each with its signatures."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from tulkki.leaderboard import wording
from tulkki.leaderboard.board import METRICS, Entry, Row, Table
from tulkki.leaderboard.events import read_output
from tulkki.workspace import Workspace

NAMES = ("System", "Parent")
PAGE_CHARACTERS = 90
SIZES = ("train_pairs", "synthetic_pairs", "train_seconds", "updates", "parameters")


def records(tables: list[Table]) -> list[dict[str, Any]]:
    """One for each system and test set. Seeds have their own scores, and share their rank, gains and mean."""
    return [_record(table, entry, row) for table in tables for entry in table.entries for row in entry.rows]


def _record(table: Table, entry: Entry, row: Row) -> dict[str, Any]:
    score, measures, run = row.score, row.score.measures, row.run
    trained = run if run and run.trained else None
    seeds: dict[str, Any] = {"systems": [each.score.system for each in entry.rows], **entry.mean, "sd": entry.spread}
    chosen = table.over_chosen(entry)
    return {
        "direction": str(table.direction),
        "test": table.test,
        "system": score.system,
        "rank": entry.rank,
        **measures.model_dump(mode="json", include={"bleu", "chrf", "ter", "bleu_ci", "chrf_ci", "ter_ci", "plain"}),
        **({"moses_bleu": row.moses.bleu, "moses_signature": row.moses.signature} if row.moses else {}),
        "over_baseline": entry.over_baseline and asdict(entry.over_baseline),
        "over_no_parent": entry.over_no_parent and asdict(entry.over_no_parent),
        "seeds": seeds | {"bleu_ci": entry.bleu_ci} if entry.spread else None,
        **({"over_chosen": chosen and asdict(chosen)} if table.baseline else {}),
        "overlap": measures.overlap.sentences if measures.overlap else None if row.outside else 0,
        "unseen": measures.overlap and measures.overlap.unseen and measures.overlap.unseen.model_dump(),
        "stale": row.stale,
        **score.model_dump(mode="json", include={"origin", "corpus", "recipe", "parent", "test_digest", "time"}),
        "seed": trained and trained.seed,
        **{name: getattr(row.own, name, None) for name in SIZES},
        "tokens_per_second": trained and trained.tokens_per_second,
        "command": run and run.command,
        "sentences": table.sentences,
        "small_test": table.small,
        "tokenised_test": table.tokenised,
        "private_test": table.private,
        **measures.model_dump(include={"signature", "chrf_signature", "ter_signature", "spelling"}),
        "kind": row.kind,
        "uses": list(run.uses) if run else [],
        "trained_on": list(map(str, run.trained_on)) if run else [],
        "zero_shot": row.zero_shot,
        "wrong_language": table.wrong_language(row),
        "settings": trained and trained.settings,
        "environment": trained and trained.environment,
        "p_values": {other.name: entry.p_value(other) for other in table.entries if other is not entry},
        "judgements": [
            asdict(each) | {"share": each.share, "share_ci": each.interval}
            for each in table.verdicts
            if score.system in each.systems
        ],
    }


def as_json(tables: list[Table]) -> str:
    return json.dumps(records(tables), indent=1) + "\n"


def as_csv(tables: list[Table]) -> str:
    # Columns are named here where a value is nested, so that each row has them all, whatever it holds.
    nested = dict.fromkeys(("plain", "unseen", "seeds"), tuple(METRICS))
    nested |= dict.fromkeys(("over_baseline", "over_no_parent", "over_chosen"), ("bleu", "p_value"))
    rows = []
    for record in records(tables):
        cells = {}
        for name, value in record.items():
            if name.endswith("_ci"):
                cells[f"{name}_low"], cells[f"{name}_high"] = value
            elif name in nested:
                cells |= {f"{name}_{part}": value and value[part] for part in nested[name]}
                if name == "seeds":
                    cells |= {f"{name}_{part}_sd": value and value["sd"][part] for part in nested[name]}
            elif name in ("uses", "trained_on"):
                cells[name] = " ".join(value)
            elif name not in ("p_values", "judgements", "settings", "environment"):
                cells[name] = value
        rows.append({name: round(cell, 4) if isinstance(cell, float) else cell for name, cell in cells.items()})
    return csv_text([*map(list, rows[:1]), *(list(row.values()) for row in rows)])


def csv_text(rows: list[list[Any]]) -> str:
    """With no cell that a spreadsheet would run."""
    # Polars takes longer to import than `leaderboard --json` takes to run.
    import polars as pl

    from tulkki.corpus.spreadsheet import guarded

    texts = pl.Series([cell for row in rows for cell in row if isinstance(cell, str)], dtype=pl.String)
    safe = dict(zip(texts, pl.select(guarded(pl.lit(texts))).to_series(), strict=True))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([safe.get(cell, cell) for cell in row] for row in rows)
    return text.getvalue()


def _grid(table: Table) -> list[list[str]]:
    """A header, then a row for each entry. Columns that nobody fills are left out."""
    rows, synthetic = [], any(map(wording.synthetic, table.entries))
    for entry in table.entries:
        marks = ", ".join(mark.label for mark in wording.entry_marks(table, entry))
        moses = [row.moses.bleu for row in entry.rows if row.moses]
        rows.append(
            {
                "Rank": str(entry.rank or "-"),
                "System": f"{entry.name} ({marks})" if marks else entry.name,
                "Parent": (entry.run and entry.run.parent) or "",
                "Real pairs": f"{entry.own.train_pairs:,}" if entry.own and synthetic else "",
                "Synthetic": wording.synthetic(entry),
                "BLEU": wording.score(entry, "bleu"),
                "95% interval": "[{:.2f}, {:.2f}]".format(*entry.bleu_ci),
                "chrF++": wording.score(entry, "chrf"),
                "TER": wording.score(entry, "ter"),
                "Over alone": wording.gain(entry.over_no_parent),
                "BLEU gain": wording.gain(table.over_chosen(entry)),
                "Moses-tok. BLEU": f"{fmean(moses):.2f}" if moses else "",
            }
        )
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    return [columns, *([row[name] for name in columns] for row in rows)]


def _caption(table: Table) -> str:
    marks = "".join(f", {mark.label}" for mark in wording.table_marks(table))
    return f"{table.direction} on {table.test} ({table.sentences:,} sentences, version {table.digest[:8]}{marks})"


def _notes(table: Table) -> list[str]:
    speakers = [f"Speakers: {verdict}" for verdict in table.verdicts]
    baseline = [f"The BLEU gain is over {each.name}." for each in table.entries if each.name == table.baseline]
    return [wording.LEGEND, *baseline, *wording.footnotes(table), *speakers, *wording.signatures(table)]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))


def as_markdown(tables: list[Table]) -> str:
    lines = []
    for table in tables:
        header, *rows = _grid(table)
        rule = [":--" if name in NAMES else "--:" for name in header]
        lines += [f"## {_markdown(_caption(table))}", ""]
        lines += [f"| {' | '.join(map(_markdown, row))} |" for row in (header, rule, *rows)]
        lines += ["", *(f"- {_markdown(note)}" for note in _notes(table)), ""]
    return "\n".join(lines)


_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}"}
)


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))


def _latex_columns(grid: list[list[str]]) -> list[str]:
    """Names wrap where the table would be wider than a page. A character takes about half an em."""
    widths = {column[0]: max(map(len, column)) + 2 for column in zip(*grid, strict=True)}
    names = sum(widths.get(name, 0) for name in NAMES)
    room = rf"\dimexpr(\textwidth-{(sum(widths.values()) - names + 4) / 2}em)"
    fits = sum(widths.values()) <= PAGE_CHARACTERS
    return [
        "r" if name not in NAMES else "l" if fits else rf"p{{{room}*{width}/{names}\relax}}"
        for name, width in widths.items()
    ]


def _latex_row(row: list[str], columns: list[str]) -> str:
    cells = zip(map(_latex, row), columns, strict=True)
    wrapped = (r"\raggedright " + cell.replace("/", r"/\allowbreak{}") if at[0] == "p" else cell for cell, at in cells)
    return " & ".join(wrapped) + r" \\"


def as_latex(tables: list[Table]) -> str:
    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        header, *rows = _grid(table)
        columns = _latex_columns([header, *rows])
        head, *body = (_latex_row(row, columns) for row in (header, *rows))
        notes = [_latex(note).replace(r"\textbar{}", r"\textbar\allowbreak{}") + r"\par" for note in _notes(table)]
        lines += [r"\begin{table*}", r"\centering\small\setlength{\tabcolsep}{4pt}"]
        lines += [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", head]
        lines += [r"\midrule", *body, r"\bottomrule", r"\end{tabular}", rf"\caption{{{_latex(_caption(table))}.}}"]
        lines += [r"\raggedright\scriptsize", *notes, r"\end{table*}", ""]
    return "\n".join(lines)


FORMATS: dict[str, Callable[[list[Table]], str]] = {"csv": as_csv, "json": as_json, "md": as_markdown, "tex": as_latex}


def write_all(tables: list[Table], folder: Path) -> None:
    for suffix, write in FORMATS.items():
        (folder / f"board.{suffix}").write_text(write(tables), encoding="utf-8")


def write_outputs(workspace: Workspace, table: Table, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for score in (row.score for row in table.rows):
        text = "".join(f"{line}\n" for line in read_output(workspace.kept.root / score.outputs))
        (folder / f"{score.system}.txt").write_text(text, encoding="utf-8")
