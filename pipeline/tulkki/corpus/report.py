"""The report on a corpus version: its summary, and a page that needs nothing beside it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tulkki.corpus import heldout, summary, text, versions
from tulkki.corpus.clean import REASON
from tulkki.corpus.families import resembling
from tulkki.corpus.filters import SIDES, sides
from tulkki.corpus.normalise import normalise
from tulkki.corpus.split import Split
from tulkki.corpus.summary import HELD_OUT, HeldOutSummary, SourceSummary, Summary
from tulkki.languages import language_name
from tulkki.settings.sources import Monolingual, Source

EXAMPLES = 5
BARS = 30
FEW_SENTENCES = 100
TOKENISED = "is already tokenised, and models will write as it does. Prefer the original text."


def write(
    folder: Path,
    split: Split,
    table: pl.DataFrame,
    single: pl.DataFrame | None,
    version: str,
    change: str,
    notes: list[str],
) -> None:
    """`table` holds the pairs and `single` any monolingual text, each with its verdict."""
    train = table.select(*SIDES, "first_words", "reason").filter(REASON.is_null())
    facts = Summary(
        pair=str(split.pair),
        version=version,
        change=change,
        mean_words=_mean_words(train["first_words"]),
        sources=_sources(versions.labelled(split.settings), table),
        monolingual=[]
        if single is None
        else _sources(versions.labelled_monolingual(split.pair, split.settings), single),
        held_out=_held_out(split, table, train["first_words"]),
        notes=notes
        + _notes(split, train.height)
        + _orphan_notes(split, table)
        + ([] if single is None else _monolingual_notes(single)),
    )
    (folder / summary.FILE).write_text(facts.model_dump_json(), encoding="utf-8")
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("report.html.j2").render(
        summary=facts,
        pair=split.pair,
        names=[language_name(code) for code in split.pair],
        examples=_examples(split, split.rejected(table))
        | ({} if single is None else _examples(split, single.filter(REASON.is_not_null()))),
        plots=_plots(split, train) if train.height else [],
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _mean_words(words: pl.Series) -> float:
    return float(words.str.count_matches(" ", literal=True).sum()) / len(words) + 1 if len(words) else 0.0


def _sources(given: Mapping[str, Source], table: pl.DataFrame) -> list[SourceSummary]:
    counts = table.group_by("source", "reason").len().sort("reason").rows()
    found = []
    for label, source in given.items():
        dropped = {reason: count for name, reason, count in counts if name == label}
        read, kept = sum(dropped.values()), dropped.pop(None, 0)
        found.append(
            SourceSummary(
                label=label,
                licence=source.licence,
                weight=source.weight,
                read=read,
                kept=kept,
                dropped=dropped,
                language=source.language if isinstance(source, Monolingual) else None,
            )
        )
    return found


def _held_out(split: Split, table: pl.DataFrame, trained: pl.Series) -> list[HeldOutSummary]:
    if not split.sets:
        return []
    sentences = [sentence for each in split.sets.values() for sentence in each["first"]]
    words = text.words(text.masked(pl.Series(normalise(sentences, split.rules[0]))))
    near = resembling(words, trained)
    found, start = [], 0
    for name, each in split.sets.items():
        rows = slice(start, start := start + each.height)
        found.append(
            HeldOutSummary(
                name=name,
                sentences=each.height,
                mean_words=_mean_words(words[rows]),
                removed=int((table["reason"] == f"{HELD_OUT}: {name}").sum()),
                near_duplicates=int(near[rows].sum()),
            )
        )
    return found


def _notes(split: Split, train_pairs: int) -> list[str]:
    notes = []
    for name, each in split.sets.items():
        if any(text.tokenised(each[side]) for side in SIDES):
            notes.append(f"{name} is already tokenised, so scores on it do not compare with scores on plain text.")
        if name.startswith("test ") and "dev" in split.keys:
            shared = split.keys[name][0].head(each.height).is_in(split.keys["dev"][0].implode()).sum()
            if shared:
                notes.append(f"{name} shares {shared:,} sentences with dev, which chooses models: scores will flatter.")
    for name, each in split.sets.items():
        if gaps := ((each["first"] == "") | (each["second"] == "")).sum():
            notes.append(f"{name} has {gaps:,} rows with an empty side. They are kept, and lower every score.")
    if small := [name for name, each in split.sets.items() if each.height < FEW_SENTENCES]:
        notes.append(f"Under {FEW_SENTENCES} sentences, so scores will be rough: {', '.join(small)}.")
    if split.settings.sources and not train_pairs:
        notes.append(f"No pair is left for training. `tulkki show {split.pair} rejected` says why.")
    elif train_pairs and not (split.dev.height and split.tests):
        notes.append(f"Too few pairs to carve dev and test sets from: that takes about {heldout.MIN_CORPUS}.")
    return notes


def _orphan_notes(split: Split, table: pl.DataFrame) -> list[str]:
    return [
        f"No source has {pairs.height:,} of the pairs in {name} any more, such as {pairs['first'][0][:60]!r}. "
        f"If you mended or deleted their rows, do so in corpora/{split.carved[name].name} too."
        for name, pairs in split.orphans(table).items()
    ]


def _monolingual_notes(single: pl.DataFrame) -> list[str]:
    notes = []
    for (label,), rows in single.select("source", "first", "reason").group_by("source", maintain_order=True):
        if text.tokenised(rows["first"].head(2000)):
            notes.append(f"{label} {TOKENISED}")
        if rows["reason"].str.starts_with("wrong ").sum() * 2 > rows.height > rows["reason"].count():
            notes.append(f"Most of {label} is in another language, so what is kept may be too. Check its language.")
    return notes


def _examples(split: Split, rejected: pl.DataFrame) -> dict[tuple[str, str], list[dict[str, Any]]]:
    """A few rejects for each source and reason; never one that would give away a private test sentence."""
    keys = [pl.col(f"{side}_key") for side in sides(rejected)]
    rejected = rejected.filter(True, *(~split.holds(name, key) for name in split.private for key in keys))
    chosen = (
        rejected.filter(pl.struct("source", "reason", *keys).is_first_distinct())
        .sort(keys)
        .group_by("source", "reason")
        .head(EXAMPLES)
    )
    examples: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in chosen.iter_rows(named=True):
        examples.setdefault((row["source"], row["reason"]), []).append(row)
    return examples


def _plots(split: Split, train: pl.DataFrame) -> list[dict[str, Any]]:
    """Histograms of length in characters, all on one scale, so that a held-out set can be held against training."""
    tables = {name: each for name, each in {"train": train, **split.sets}.items() if each.height}
    lengths = {(name, side): each[side].str.len_chars().to_numpy() for name, each in tables.items() for side in SIDES}
    step = int(max(np.quantile(each, 0.98) for each in lengths.values()) // BARS) + 1
    return [
        {
            "name": name,
            "side": SIDES.index(side),
            "step": step,
            "median": int(np.median(each)),
            "counts": np.bincount(np.minimum(each // step, BARS - 1), minlength=BARS).tolist(),
        }
        for (name, side), each in lengths.items()
    ]
