"""What repeats a study: a new workspace with today's settings, text and corpus versions, and no model."""

import json
import os
import shutil
from pathlib import Path

from tulkki.corpus import sources, versions
from tulkki.corpus.build import textless
from tulkki.errors import UserError
from tulkki.leaderboard import board, exports
from tulkki.models.runs import request
from tulkki.plan.steps import Systems
from tulkki.progress import say
from tulkki.workspace import MARKER, Workspace

OWN = (MARKER, "corpora", "recipes", "spelling", "data/models")
# Unlike in other workspaces, git must keep the part of record/ that holds the corpus versions.
IGNORED = """
    /airflow/ /cache/ /site* /record/* !/record/*-*.jsonl !/record/files
    /record/files/* !/record/files/corpus-* !/record/files/languages-*
""".split()  # noqa: SIM905


def export_study(workspace: Workspace, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder.")
    if folder.resolve().is_relative_to(workspace.root):
        raise UserError(f"{folder} is inside the workspace. Name a folder beside it, such as ../study.")
    corpora, paths = {}, {workspace.root / name for name in OWN}
    if named := workspace.settings.cleaning.language_model:
        paths.add(workspace.root / sources.expanded(named))
    for pair in (pair for pair in workspace.pairs() if not textless(workspace, pair)):
        corpus = versions.current(workspace, pair)
        if corpus is None or versions.staleness(workspace, pair):
            raise UserError(f"{pair} is not built from today's files. Run `tulkki build`, and train what is due.")
        corpora[pair] = corpus
        # Language identification is trained on whatever pairs there were, so a new build could keep other rows.
        paths |= {workspace.kept.root / name for name in (corpus.files, corpus.language_model) if name}
        for source in workspace.pair_file(pair).all_sources:
            paths.update(sources.local(workspace, pair, source) or ())
    results = _results(workspace)
    for path in sorted(Path(os.path.normpath(path)) for path in paths if path.exists()):
        if not path.is_relative_to(workspace.root):
            say(f"{path} is outside the workspace, and is not copied. Keep it too.")
            continue
        (copy := folder / path.relative_to(workspace.root)).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, copy, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, copy)
    (folder / ".gitignore").write_text("".join(f"{line}\n" for line in IGNORED))
    (folder / "results.json").write_text(results, encoding="utf-8")
    study = Workspace.create(folder)
    for pair, corpus in corpora.items():
        study.record(pair).append(corpus)


def _results(workspace: Workspace) -> str:
    """The rows that today's text and settings would give again, with the versions that trained each."""
    tables, listed, outdated = board.tables(workspace), Systems(workspace).by_id, set()
    for row in (row for table in tables for row in table.rows):
        if run := row.run:
            name = f"{run.direction}/{run.system}"
            if row.stale or (name in listed and run.request != request(workspace, listed[name])):
                outdated.add(name)
    if outdated:
        say(f"These had other text or settings, so the study leaves their scores out: {', '.join(sorted(outdated))}.")
    rows = [row for row in exports.records(tables) if f"{row['direction']}/{row['system']}" not in outdated]
    return json.dumps(rows, indent=1) + "\n"
