"""A model for use elsewhere: its files, and a card that says what it is."""

import shutil
from pathlib import Path

from jinja2 import Template

from tulkki.errors import UserError
from tulkki.languages import language_name
from tulkki.leaderboard.board import tables
from tulkki.models.model import CTRANSLATE2, DICTIONARY, MANIFEST, PARENT_FILES, Model
from tulkki.models.runs import Run
from tulkki.models.vocabulary import Vocabulary, has_words
from tulkki.workspace import Workspace


def export_model(workspace: Workspace, run: Run, folder: Path) -> None:
    if not run.trained:
        instead = f" Export its members: {', '.join(run.uses)}." if run.uses else ""
        raise UserError(f"{run.direction}/{run.system} has no weights of its own.{instead}")
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder.")
    kept, model = run.folder(workspace), Model.open(run.folder(workspace))
    vocabulary = Vocabulary.load(kept)
    rows = [(table, row) for table in tables(workspace, [run.direction]) for row in table.rows]
    card = Template(Path(__file__).with_name("card.md.j2").read_text("utf-8"), trim_blocks=True).render(
        run=run,
        model=model,
        prefix=vocabulary.prefix(run.direction.target, []),
        tags=vocabulary.tags,
        languages=[language_name(code) for code in run.direction],
        scores=[(table, row) for table, row in rows if (row.score.system, row.score.model) == (run.system, run.model)],
        runs_alone=(kept / CTRANSLATE2).is_dir() and not has_words(vocabulary.target),
    )
    # The attention maps stay behind, because they quote the dev set.
    wanted = {MANIFEST, CTRANSLATE2, DICTIONARY, *PARENT_FILES}
    shutil.copytree(
        kept, folder, dirs_exist_ok=True, ignore=lambda at, names: set(names) - wanted if at == str(kept) else ()
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
