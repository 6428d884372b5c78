"""How much of a zero-shot output is in the wrong language."""

from collections import defaultdict

import polars as pl

from tulkki.corpus import identify, language_model, spelling, versions
from tulkki.corpus.language_model import FILE, SAMPLE, LanguageModel
from tulkki.corpus.normalise import normalise
from tulkki.corpus.text import masked, words
from tulkki.leaderboard.events import OffTarget
from tulkki.models.runs import Run
from tulkki.store import Job
from tulkki.workspace import Workspace


def off_target(workspace: Workspace, run: Run, references: list[str], outputs: list[str]) -> OffTarget:
    """A sentence is judged only where its reference passes, so that names and short lines count for nothing."""
    target, model = run.direction.target, _model(workspace, run)
    if model is None or not {*run.direction} <= model.languages:
        return OffTarget(judged=0, wrong=0)
    rules = spelling.rules(workspace, target)
    usual, written = (pl.Series(normalise(lines, rules), dtype=pl.String) for lines in (references, outputs))

    def foreign(lines: pl.Series) -> pl.Series:
        """Null for a line with no words."""
        table = pl.DataFrame({"first": lines, "first_words": words(masked(lines))})
        by_model = pl.Series(model.other_languages(table["first_words"], target), dtype=pl.String)
        reasons = pl.coalesce(identify.one_side(table, usual, target, rules, None), by_model)
        return table.select(pl.when(pl.col("first_words") != "").then(reasons.is_not_null())).to_series()

    verdicts = foreign(written).filter(~foreign(usual)).drop_nulls()
    return OffTarget(judged=len(verdicts), wrong=int(verdicts.sum()))


def _model(workspace: Workspace, run: Run) -> LanguageModel | None:
    """One of the very languages that the system can write. A pair's pinned model may be older than some of them."""
    corpora = {direction.pair: versions.current(workspace, direction.pair) for direction in run.trained_on}
    folders = {pair: corpus.folder(workspace) for pair, corpus in corpora.items() if corpus}
    folders = {pair: folder for pair, folder in folders.items() if folder.is_dir()}

    def make(job: Job) -> None:
        samples = defaultdict(list)
        for pair, folder in folders.items():
            table = pl.read_parquet(folder / "train.parquet", columns=list(pair._fields), glob=False)
            for code, side in zip(pair, table.gather_every(len(table) // SAMPLE + 1), strict=True):
                samples[code].append(words(masked(side)))
        language_model.train({code: pl.concat(parts) for code, parts in samples.items()}, job)

    path = workspace.cache.ensure("identifier", 1, {"corpora": [each.name for each in folders.values()]}, make) / FILE
    # The cleaner drops a line only on strong evidence. A count must take the likeliest language, or it runs low.
    return LanguageModel(path, odds=0) if path.exists() else None
