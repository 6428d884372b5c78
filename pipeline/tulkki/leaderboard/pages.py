"""The site's pages, and the data that the page of two systems side by side loads."""

import json
import shutil
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from tulkki.languages import Direction, language_name
from tulkki.leaderboard import charts, exports, history, wording
from tulkki.leaderboard.board import LEAK_TOLERANCE, METRICS, Row, Standings, Table
from tulkki.leaderboard.charts import Chart, Point, Tick
from tulkki.leaderboard.events import STATISTICS, read_output
from tulkki.leaderboard.provenance import Relative
from tulkki.leaderboard.texts import read_test
from tulkki.workspace import Workspace

HERE = Path(__file__).parent


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"wording": wording, "METRICS": METRICS, "round_ticks": charts.round_ticks}
    templates.globals |= {"writing_direction": writing_direction, "LEAK_TOLERANCE": LEAK_TOLERANCE}
    templates.filters |= {"title_of": title_of, "count": "{:,.0f}".format, "points": "{:.2f}".format}
    templates.filters["when"] = "{:%Y-%m-%d %H:%M} UTC".format
    return templates


def render(template: str, path: Path, root: str, **values: object) -> None:
    """`root` leads from the page to the site's top, since the site may be anywhere."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_templates().get_template(template).render(root=root, **values), encoding="utf-8")


def copy_static(folder: Path) -> None:
    (folder / "static").mkdir()
    for file in (HERE / "static").iterdir():
        shutil.copyfile(file, folder / "static" / file.name)


@cache
def title_of(direction: Direction) -> str:
    return " → ".join(map(language_name, direction))


def writing_direction(texts: list[str]) -> str:
    """By the majority of letters. A browser's own guess goes by the first one, which may belong to a Latin name."""
    kinds = [unicodedata.bidirectional(letter) for letter in "".join(texts[:: len(texts) // 50 + 1])]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"


class Family(NamedTuple):
    """A system's relatives, each with whether it has a page."""

    ancestors: list[tuple[Relative, bool]]
    used: list[tuple[Relative, bool]]


def write_direction(workspace: Workspace, standings: Standings, families: dict[str, Family], folder: Path) -> None:
    report = standings.corpora[-1].folder(workspace) / "report.html"
    # A corpus whose files are lost until the next build must not hold up the site.
    public = [table for table in standings.tables if not table.private and report.parent.is_dir()]
    # A report keeps a private test set's sentences out only if it was private at the build.
    built = standings.corpora[-1].tests
    has_report = report.is_file() and all(built[table.test].private for table in standings.tables if table.private)
    shared = {"standings": standings, "direction": standings.direction, "has_report": has_report}
    render("direction.html", folder / "index.html", "../", **shared)
    render("history.html", folder / "history.html", "../", periods=history.periods(standings), **shared)
    choices = {table.test: _choices(table) for table in public}
    render("compare.html", folder / "compare.html", "../", choices=choices, **shared)
    for system in dict.fromkeys(row.score.system for table in standings.tables for row in table.rows):
        values = _system(workspace, standings, system) | {"family": families.get(system)}
        render("system.html", folder / "systems" / f"{system}.html", "../../", **values, **shared)
    for table in public:
        _write_sentences(workspace, standings, table, folder / "sentences")
    exports.write_all(standings.tables, folder)
    if has_report:
        shutil.copyfile(report, folder / "corpus.html")


def _choices(table: Table) -> list[str]:
    """Each entry's first seed comes first, so that the page opens on two different systems."""
    return list(dict.fromkeys([entry.name for entry in table.entries] + [row.score.system for row in table.rows]))


def _system(workspace: Workspace, standings: Standings, system: str) -> dict[str, Any]:
    results = [
        (table, entry, row, _by_length(row))
        for table in standings.tables
        for entry in table.entries
        for row in entry.rows
        if row.score.system == system
    ]
    latest = max((row for _, _, row, _ in results), key=lambda row: row.score.time)

    def read(name: str) -> Any:
        path = latest.run and latest.run.folder(workspace) / name
        return json.loads(path.read_bytes()) if path and path.is_file() else []

    return {
        "system": system,
        "results": results,
        "latest": latest,
        "curve": _curve(read("curve.json")),
        "attention": read("attention.json"),
    }


def _curve(checks: list[dict[str, Any]]) -> Chart | None:
    return charts.line_chart(
        {
            name: [
                Point(check["updates"], check[key], f"{check[key]:.2f} after {check['updates']:,} updates")
                for check in checks
                if check.get(key) is not None
            ]
            for name, key in (("Dev", "dev_loss"), ("Training", "train_loss"))
        }
    )


def _by_length(row: Row) -> Chart | None:
    bands = row.score.measures.by_length
    ticks = [
        Tick(place, f"{band.shortest}–{band.longest}" if band.shortest < band.longest else str(band.longest))
        for place, band in enumerate(bands)
    ]
    lines = {
        METRICS[metric]: [
            Point(place, getattr(band, metric), f"{getattr(band, metric):.2f} on {band.sentences:,} sentences")
            for place, band in enumerate(bands)
        ]
        for metric in ("bleu", "chrf")
    }
    return charts.line_chart(lines, ticks)


def _write_sentences(workspace: Workspace, standings: Standings, table: Table, folder: Path) -> None:
    """Scripts, not JSON files: a page that is opened from a disk may load a script, but may not fetch."""

    def write(path: Path, data: dict[str, object]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")
        path.write_text(f"document.currentScript.loaded={text};\n")

    def side(language: str, texts: list[str]) -> dict[str, str]:
        return {"lang": language, "dir": writing_direction(texts)}

    texts = read_test(workspace, standings.corpora[-1], table.direction, table.test)
    source = side(table.direction.source, texts.sources)
    target = side(table.direction.target, [each[0] for each in texts.references])
    data: dict[str, object] = {"source": source, "target": target}
    write(folder / table.test / "test.js", data | {"sources": texts.sources, "references": texts.references})
    for row in table.rows:
        with np.load(workspace.kept.root / row.score.statistics / STATISTICS) as statistics:
            data = {
                "side": source if row.score.origin == "baseline" else target,
                "texts": read_output(workspace.kept.root / row.score.outputs),
                "chrf": statistics["sentence_chrf"].round(2).tolist(),
                "seen": np.flatnonzero(statistics["seen"]).tolist(),
            }
        write(folder / table.test / "outputs" / f"{row.score.system}.js", data)
