"""Making a corpus version, in two steps: clean the sources, which is cached, and then split and report."""

import json
from pathlib import Path

import polars as pl

from tulkki.corpus import clean, corrections, heldout, learning, monolingual, report, sources, spelling, text, versions
from tulkki.corpus.filters import SIDES
from tulkki.corpus.identify import Identifier
from tulkki.corpus.misaligned import misaligned
from tulkki.corpus.spelling import Rules
from tulkki.corpus.split import Split
from tulkki.corpus.summary import Summary
from tulkki.corpus.versions import VERSION, Corpus
from tulkki.languages import Pair
from tulkki.settings.files import PairFile
from tulkki.store import Job, digest, fingerprint
from tulkki.workspace import Workspace


def assemble(workspace: Workspace, pair: Pair, settings: PairFile, last: Corpus | None, relearn: bool) -> Corpus:
    rules = [spelling.rules(workspace, language) for language in pair]
    text_inputs, unlicensed, same_text = versions.text_inputs(workspace, pair, settings, last)
    monolingual_inputs = versions.monolingual_inputs(workspace, pair, settings)
    # Held-out sets are read first, so that a broken one is named before the long work.
    split = Split(workspace, pair, settings, rules)
    choice = learning.Choice(
        workspace, pair, unlicensed, last.language_model if last and same_text and not relearn else None
    )
    cleaning = {"pair": str(pair), "text": list(unlicensed.items()), "language_model": choice.name}
    # Reading back what was just cleaned would hold a large corpus in memory twice.
    fresh: list[pl.DataFrame] = []
    cleaned = workspace.cache.ensure(
        "cleaned",
        VERSION,
        cleaning,
        lambda job: fresh.append(clean_sources(job, workspace, pair, settings, rules, choice)),
    )
    table = split.apply(fresh.pop() if fresh else pl.read_parquet(cleaned / "pairs.parquet", glob=False))

    held_out_inputs = versions.held_out_inputs(workspace, pair, settings)
    version = fingerprint([cleaning | {"text": list(text_inputs.items())}, held_out_inputs | monolingual_inputs])[:10]
    if last and last.version == version and last.folder(workspace).is_dir():
        return last
    why = versions.differences(last.inputs, text_inputs | held_out_inputs | monolingual_inputs) if last else []
    before = last.folder(workspace) if last else None

    def publish(job: Job) -> None:
        notes = json.loads((cleaned / "notes.json").read_text())
        split.write(table, job.out)
        single = monolingual.judged(split, table, choice, cleaning) if settings.monolingual else None
        if single is not None:
            monolingual.write(single, job.out)
        report.write(job.out, split, table, single, version, _change(table, before, why), notes)

    # The report tells what changed, so the same version after another one is another folder.
    folder = workspace.kept.ensure("corpus", VERSION, {"version": version, "after": last and last.files}, publish)
    summary = Summary.load(folder)
    return Corpus(
        version=version,
        files=folder.name,
        training=digest(folder / "train.parquet")[:16],
        train_pairs=table["reason"].null_count(),
        dev_pairs=split.dev.height,
        licences=sorted({source.licence for source in settings.sources if source.licence}),
        tests=split.test_infos(),
        change=summary.change,
        text_inputs=text_inputs,
        held_out_inputs=held_out_inputs,
        language_model=choice.name,
        monolingual=summary.monolingual_kept,
        monolingual_licences=sorted({source.licence for source in settings.monolingual if source.licence}),
        monolingual_inputs=monolingual_inputs,
    )


def clean_sources(
    job: Job,
    workspace: Workspace,
    pair: Pair,
    settings: PairFile,
    rules: list[Rules],
    choice: learning.Choice,
    align: bool = True,
) -> pl.DataFrame:
    """Writes each pair with its verdict. The speed benchmark turns `align` off, to time the checks that peers have."""
    mends = [
        each for path in versions.corrections_files(workspace, pair) for each in corrections.read(path, pair, rules)
    ]
    tables, notes = [], []
    # Of duplicates the first stays, so it should be the one that no limit can cut, and that weighs most.
    ranked = sorted(versions.labelled(settings).items(), key=lambda each: (bool(each[1].max_pairs), -each[1].weight))
    for label, source in ranked:
        paths = sources.fetch(workspace, pair, source)
        prepared = clean.prepare(sources.read(paths, pair, source), pair, rules, mends)
        tables.append(prepared.with_columns(source=pl.lit(label)))
        if any(text.tokenised(prepared[side].head(2000)) for side in SIDES):
            notes.append(f"{label} {report.TOKENISED}")
    if not tables:
        nothing = heldout.NO_PAIRS.with_columns(origin=pl.lit(""))
        tables.append(clean.prepare(nothing, pair, rules, []).with_columns(source=pl.lit("")))
    table = pl.concat(tables)
    if table.height:
        model = choice.load(table)
        notes += learning.blind_spots(pair, rules, model)
        judges: list[clean.Judge] = [clean.duplicates, Identifier(pair, rules, model), clean.ratio]
        table = clean.judge(table, [*judges, misaligned] if align else judges)
    applied = set(table["correction"].drop_nulls())
    if idle := [each.place for each in mends if each.place not in applied]:
        notes.append(f"Corrections that match no pair: {len(idle):,}, the first at {idle[0]}.")
    table = table.drop("correction", "second_words")
    table.write_parquet(job.out / "pairs.parquet", compression="lz4", statistics=False)
    (job.out / "notes.json").write_text(json.dumps(notes))
    return table


def _change(table: pl.DataFrame, before: Path | None, why: list[str]) -> str:
    if before is None:
        return "first version"
    cause = ", ".join(why) or "language model trained again"
    if not before.is_dir():
        return "the last version's files were missing"
    pairs = pl.col("first").hash(1) ^ pl.col("second").hash(2)
    old = pl.scan_parquet(before / "train.parquet", glob=False).select(pairs).collect().to_series()
    new = table.select(pairs.filter(pl.col("reason").is_null())).to_series()
    added, removed = (~new.is_in(old.implode())).sum(), (~old.is_in(new.implode())).sum()
    return f"{cause}; training pairs: {added:,} new, {removed:,} gone"
