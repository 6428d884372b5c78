"""The site is built beside the old one, whose unchanged directions it reuses, and takes its place at once."""

import ctypes
import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

from tulkki.errors import UserError
from tulkki.leaderboard import exports, frozen, pages
from tulkki.leaderboard.board import Standings, board
from tulkki.leaderboard.pages import Family
from tulkki.leaderboard.provenance import Provenance, Relative
from tulkki.models.runs import Run
from tulkki.store import fingerprint
from tulkki.workspace import Workspace

MANIFEST = ".tulkki-site.json"


def publish(workspace: Workspace) -> Path:
    """Replaces the workspace's site, and returns its first page."""
    site = workspace.site.resolve()
    with workspace.lock("publish", "Waiting for another process that is publishing the leaderboard."):
        old = _manifest(site)
        draft = site.with_name(f"{site.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            _build(workspace, draft, site, old)
            _carry_over(site, draft, old)
            _exchange(draft, site)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return workspace.site / "index.html"


def _manifest(site: Path) -> dict[str, str]:
    """What each direction's pages were made from."""
    try:
        return dict(json.loads((site / MANIFEST).read_bytes()))
    except ValueError:
        return {}
    except FileNotFoundError as error:
        if site.exists() and any(site.iterdir()):
            raise UserError(
                f"{site} holds files that Tulkki did not publish. Move it away; the scores are kept."
            ) from error
        return {}


def _build(workspace: Workspace, draft: Path, site: Path, old: dict[str, str]) -> None:
    everything = board(workspace)
    provenance = Provenance(workspace)
    tables = [table for standings in everything for table in standings.tables]
    shown = {(f"{table.direction}/{row.score.system}", row.score.model) for table in tables for row in table.rows}
    code = fingerprint([sorted(pages.HERE.glob("*.py")), pages.HERE / "templates"])
    manifest = {}
    for standings in everything:
        name = str(standings.direction)
        rows = [row for table in standings.tables for row in table.rows if row.run]
        newest = {row.score.system: row.run for row in sorted(rows, key=lambda row: row.score.time) if row.run}
        families = {system: _family(provenance, run, shown) for system, run in newest.items()}
        manifest[name] = fingerprint([code, _state(workspace, standings), repr(families)])
        if manifest[name] == old.get(name) and (site / name).is_dir():
            shutil.copytree(site / name, draft / name, copy_function=_link)
        else:
            pages.write_direction(workspace, standings, families, draft / name)
    frozen_boards = frozen.boards(workspace)
    for folder in frozen_boards:
        shutil.copytree(folder, draft / "frozen" / folder.name)
    names = [folder.name for folder in frozen_boards]
    pages.render("overview.html", draft / "index.html", "", tables=tables, frozen=names, now=datetime.now(UTC))
    pages.copy_static(draft)
    exports.write_all(tables, draft)
    (draft / MANIFEST).write_text(json.dumps(manifest))


def _carry_over(site: Path, draft: Path, old: dict[str, str]) -> None:
    """What a team has put beside our pages, such as .git, CNAME or .htaccess, stays."""
    for path in site.glob("*"):
        if not ((draft / path.name).exists() or path.name in (*old, "frozen")):
            if path.is_dir() and not path.is_symlink():
                shutil.copytree(path, draft / path.name, symlinks=True, copy_function=_link)
            else:
                shutil.copy2(path, draft, follow_symlinks=False)


def _state(workspace: Workspace, standings: Standings) -> object:
    """Events never change, so their times stand for them."""
    times = [event.time.isoformat() for event in (*standings.corpora, *standings.scores)]
    tables = [
        (each.private, repr(each.verdicts), each.lost, [row.outdated for row in each.rows]) for each in standings.tables
    ]
    return [times, tables, standings.corpora[-1].folder(workspace).is_dir()]


def _family(provenance: Provenance, run: Run, shown: set[tuple[str, str | None]]) -> Family:
    def linked(relatives: list[Relative]) -> list[tuple[Relative, bool]]:
        return [(each, each.run is not None and (each.name, each.run.model) in shown) for each in relatives]

    return Family(linked(provenance.ancestors(run)), linked(provenance.used(run)))


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _exchange(draft: Path, site: Path) -> None:
    """Swaps two folders, so that a reader never finds the site missing. Python has no call for it."""
    if not site.exists():
        draft.rename(site)
        return
    libc = ctypes.CDLL(None)
    here, swap, paths = -100, 2, (bytes(draft), bytes(site))  # AT_FDCWD; RENAME_EXCHANGE, or macOS's RENAME_SWAP
    if hasattr(libc, "renameat2") and libc.renameat2(here, paths[0], here, paths[1], swap) == 0:
        return
    if hasattr(libc, "renamex_np") and libc.renamex_np(*paths, swap) == 0:
        return
    # Network file systems cannot swap. There the site is missing between two renames.
    retired = site.with_name(f"{site.name}.retired")
    shutil.rmtree(retired, ignore_errors=True)
    site.rename(retired)
    draft.rename(site)
    retired.rename(draft)
