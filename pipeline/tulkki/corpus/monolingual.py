"""Text in one language. It is cleaned as one side of a pair would be, and never changes the pairs or held-out sets."""

from functools import partial
from pathlib import Path

import polars as pl

from tulkki.corpus import clean, identify, learning, sources, versions
from tulkki.corpus.clean import REASON
from tulkki.corpus.keys import CHUNK
from tulkki.corpus.normalise import normalise
from tulkki.corpus.split import Split
from tulkki.corpus.summary import HELD_OUT
from tulkki.progress import bar
from tulkki.settings.sources import Monolingual
from tulkki.store import Job

KEPT, REJECTED = "monolingual.parquet", "monolingual-rejected.parquet"
KEY, LANGUAGE = pl.col("first_key"), pl.col("language")
_USUAL_LINES = 3000


def sentences(folder: Path, language: str) -> pl.Series:
    """A corpus version's kept, normalised text in one language."""
    if not (folder / KEPT).exists():
        return pl.Series("text", dtype=pl.String)
    return pl.scan_parquet(folder / KEPT, glob=False).filter(language=language).select("text").collect().to_series()


def judged(split: Split, pairs: pl.DataFrame, choice: learning.Choice, cleaning: object) -> pl.DataFrame:
    """Each sentence with its verdict. `pairs` have been split, and `cleaning` is the key that they were cleaned by."""
    given = versions.labelled_monolingual(split.pair, split.settings)
    # Of duplicates the first stays, so it should be one that no limit can cut.
    table = pl.concat(
        _cleaned(split, source, pairs, choice, cleaning).with_columns(
            source=pl.lit(label), language=pl.lit(source.language)
        )
        for label, source in sorted(given.items(), key=lambda each: bool(each[1].max_pairs))
    )
    found = [pl.when(split.holds(name, KEY)).then(pl.lit(f"{HELD_OUT}: {name}")) for name in split.sets]
    for code in split.pair:
        trained = pairs[f"{split.pair.column(code)}_key"].filter(pairs["reason"].is_null()).implode()
        found.append(pl.when(LANGUAGE.eq(code) & KEY.is_in(trained)).then(pl.lit("in a training pair")))
    table = table.with_columns(pl.coalesce(REASON, *found))
    repeated = ~pl.struct(KEY, LANGUAGE.eq(split.pair.first), REASON.is_null()).is_first_distinct()
    table = table.with_columns(REASON.fill_null(pl.when(repeated).then(pl.lit("duplicate"))))
    for label, source in given.items():
        if source.max_pairs:
            table = table.with_columns(clean.limited(label, source.max_pairs, KEY))
    return table


def _cleaned(
    split: Split, source: Monolingual, pairs: pl.DataFrame, choice: learning.Choice, cleaning: object
) -> pl.DataFrame:
    workspace, pair, language = split.workspace, split.pair, source.language
    rules = split.rules[pair.index(language)]

    def make(job: Job) -> None:
        raw = sources.read(sources.fetch(workspace, pair, source), pair, source)
        # The pairs show how the language is written, so that a whole file in another language does not pass.
        sound = pairs[pair.column(language)].filter(clean.passed(pairs))
        usual = sound if len(sound) else raw["first"]
        usual = pl.Series(normalise(usual.gather_every(len(usual) // _USUAL_LINES + 1).to_list(), rules))
        judge = partial(identify.one_side, usual=usual, language=language, rules=rules, model=choice.ready())
        chunks = []
        with bar(f"{pair}: cleaning {source.label}", raw.height) as update:
            for chunk in raw.iter_slices(5 * CHUNK):
                chunk = clean.judge(clean.prepare_one_side(chunk, rules), [judge])
                chunks.append(chunk.select("first", "first_key", "origin", "reason"))
                update(len(chunks) * 5 * CHUNK)
        pl.concat(chunks).write_parquet(job.out / KEPT, compression="lz4", statistics=False)

    (key,) = versions.source_fingerprints(workspace, pair, source.model_copy(update={"max_pairs": None}), [None])
    folder = workspace.cache.ensure("cleaned", versions.VERSION, {"beside": cleaning, "monolingual": key}, make)
    return pl.read_parquet(folder / KEPT, glob=False)


def write(table: pl.DataFrame, folder: Path) -> None:
    table = table.select("language", "source", "origin", "reason", text="first")
    table.filter(REASON.is_null()).drop("reason").write_parquet(folder / KEPT)
    table.filter(REASON.is_not_null()).write_parquet(folder / REJECTED)
