"""The text that a system trains on: a corpus's pairs, less all that is held out."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from tulkki.corpus import spelling, versions
from tulkki.corpus.heldout import references
from tulkki.corpus.keys import normalised_keys, sentence_keys
from tulkki.corpus.normalise import normalise
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.vocabulary import source_tag
from tulkki.workspace import Workspace

FEWEST_PAIRS = 20
MOST_DEV_PAIRS = 1000
UNTAGGED = 0.25  # this share of a source's pairs go without its tag, so that the model also translates without one
TEMPERATURE = 2.0


@dataclass(frozen=True)
class Text:
    """Normalised pairs, in columns named by their languages, with a `weight` and their `tags` in one string."""

    direction: Direction
    train: pl.DataFrame
    dev: pl.DataFrame
    synthetic: bool = False

    @property
    def digest(self) -> str:
        return hashlib.sha256("\0".join(split.write_csv() for split in (self.train, self.dev)).encode()).hexdigest()


def training_rows(corpus: Path, only: Sequence[str]) -> pl.DataFrame:
    rows = pl.scan_parquet(corpus / "train.parquet", glob=False)
    rows = rows.filter(pl.col("source").is_in(only) if only else True)
    return rows.select("first", "second", "weight", "source").collect()


def check_size(name: object, pairs: int, dev_pairs: int) -> None:
    if pairs < FEWEST_PAIRS or not dev_pairs:
        raise UserError(
            f"{name} has {pairs} training pairs and {dev_pairs} dev pairs. "
            f"Training needs {FEWEST_PAIRS} and a dev set; add text with `tulkki add`."
        )


def training_text(
    workspace: Workspace, corpus: versions.Corpus, direction: Direction, protect: list[Pair], only: Sequence[str] = ()
) -> Text:
    """The corpus or `only` some sources, less the held-out sentences of the pairs to `protect`."""
    folder, names = corpus.folder(workspace), dict(zip(direction.columns, direction, strict=True))
    train = _tagged(workspace, direction.pair, training_rows(folder, only)).rename(names)
    others = [pair for pair in protect if pair != direction.pair]
    train = without_held_out(workspace, train.select(*direction, "weight", "tags"), direction, others)
    dev = pl.read_parquet(folder / "dev.parquet", columns=list(names), glob=False).rename(names).head(MOST_DEV_PAIRS)
    check_size(" + ".join(only) or direction.pair, len(train), len(dev))
    dev = pl.DataFrame({code: normalise(dev[code].to_list(), spelling.rules(workspace, code)) for code in direction})
    return Text(direction, train, dev.with_columns(weight=1.0, tags=pl.lit("")))


def _tagged(workspace: Workspace, pair: Pair, rows: pl.DataFrame) -> pl.DataFrame:
    sources, chance, tags = versions.labelled(workspace.pair_file(pair)), np.random.default_rng(0), []
    for tag in sorted({tag for source in sources.values() for tag in source.tags}):
        has_it = pl.col("source").is_in([label for label, source in sources.items() if tag in source.tags])
        tags.append(pl.when(has_it & pl.Series(chance.random(len(rows)) >= UNTAGGED)).then(pl.lit(source_tag(tag))))
    return rows.with_columns(tags=pl.concat_str(tags, separator=" ", ignore_nulls=True) if tags else pl.lit(""))


def without_held_out(
    workspace: Workspace, pairs: pl.DataFrame, languages: Iterable[str], protect: Collection[Pair]
) -> pl.DataFrame:
    for code in languages:
        if held := [keys for pair in protect if code in pair for keys in _held_out(workspace, pair, code)]:
            pairs = pairs.filter(~normalised_keys(pairs[code]).is_in(pl.concat(held).implode()))
    return pairs


def _held_out(workspace: Workspace, pair: Pair, code: str) -> list[pl.Series]:
    corpus = versions.current(workspace, pair)
    if corpus is None:
        return []
    tables, column = [pl.read_parquet(path, glob=False) for path in corpus.held_out(workspace)], pair.column(code)
    rules = spelling.rules(workspace, code)
    return [sentence_keys(references(table, column), rules).alias("key") for table in tables]


def balanced(texts: list[Text], temperature: float) -> list[Text]:
    """Gives each text a share of training that goes as its size to the power 1/temperature.

    A synthetic pair never comes more often than a real one. An epoch is one pass over the most repeated text.
    """
    factors = [float(text.train["weight"].sum()) ** (1 / temperature - 1) for text in texts]
    factors = [min(each, factors[0]) if text.synthetic else each for text, each in zip(texts, factors, strict=True)]
    return [
        replace(text, train=text.train.with_columns(pl.col("weight") * (factor / max(factors))))
        for text, factor in zip(texts, factors, strict=True)
    ]
