"""Frozen boards: finished files beside the record, which no later score, corpus or version of Tulkki changes."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from tulkki.errors import UserError
from tulkki.leaderboard import exports, pages
from tulkki.leaderboard.board import Table
from tulkki.settings.base import check_name
from tulkki.workspace import Workspace


def _home(workspace: Workspace) -> Path:
    return workspace.kept.root.parent / "frozen"


def boards(workspace: Workspace) -> list[Path]:
    return sorted(page.parent for page in _home(workspace).glob("[!.]*/index.html"))


def freeze(workspace: Workspace, name: str, tables: list[Table]) -> Path:
    """It holds no sentences, so a test set can still be made private later."""
    check_name(name)
    folder, draft = _home(workspace) / name, _home(workspace) / ".draft"
    with workspace.lock("freeze"):
        if folder.exists():
            raise UserError(f"A board is already frozen as {name}, and it never changes. Choose another name.")
        shutil.rmtree(draft, ignore_errors=True)
        pages.render("frozen.html", draft / "index.html", "", name=name, tables=tables, now=datetime.now(UTC))
        pages.copy_static(draft)
        exports.write_all(tables, draft)
        draft.rename(folder)
    return folder
