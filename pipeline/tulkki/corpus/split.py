"""Splitting clean pairs into training, dev and test, with no held-out sentence left in training."""

from pathlib import Path

import polars as pl

from tulkki.corpus import heldout, sources, text, versions
from tulkki.corpus.clean import REASON, limited
from tulkki.corpus.families import resembling
from tulkki.corpus.filters import SIDES
from tulkki.corpus.keys import CHUNK, sentence_keys
from tulkki.corpus.spelling import Rules
from tulkki.corpus.summary import HELD_OUT
from tulkki.corpus.versions import CARVED, TestInfo
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.progress import say
from tulkki.settings.files import PairFile
from tulkki.settings.sources import Source
from tulkki.store import fingerprint
from tulkki.workspace import Workspace


class Split:
    """A pair's held-out sets, by the names that reports give them: `dev`, and `test NAME`."""

    def __init__(self, workspace: Workspace, pair: Pair, settings: PairFile, rules: list[Rules]) -> None:
        self.workspace, self.pair, self.settings, self.rules = workspace, pair, settings, rules
        self.sets: dict[str, pl.DataFrame] = {}
        self.keys: dict[str, list[pl.Series]] = {}
        self.carved: dict[str, Path] = {}
        self.private = {f"test {name}" for name, test in settings.tests.items() if test.private}
        if settings.dev:
            self._hold("dev", self._read(settings.dev))
        for name, test in settings.tests.items():
            self._hold(f"test {name}", self._read(test))
        for split in ("dev", "test"):
            self._hold_carved(split)

    def _read(self, source: Source) -> pl.DataFrame:
        table = sources.read(sources.fetch(self.workspace, self.pair, source), self.pair, source)
        if table.is_empty():
            raise UserError(f"{source.label} holds no {self.pair} sentences. Mend it, or take it out of the YAML.")
        return table.drop("origin")

    def _hold(self, name: str, table: pl.DataFrame) -> None:
        self.sets[name] = table
        self.keys[name] = [
            sentence_keys(heldout.references(table, side), rules) for side, rules in zip(SIDES, self.rules, strict=True)
        ]

    def _hold_carved(self, split: str) -> None:
        path = versions.carved_file(self.workspace, self.pair, split)
        if path.is_file():
            name = "dev" if split == "dev" else f"test {CARVED}"
            # Where the user's own set has taken its place, a carved set still stays out of training.
            name = path.name if name in self.sets else name
            self._hold(name, heldout.read_carved(path, self.pair))
            self.carved[name] = path
            if self.private:
                # A carved set is published, and may be older than a private set that shares its sentences.
                keys = pl.DataFrame(dict(zip(("first_key", "second_key"), self.keys[name], strict=True)))
                secret = keys.select(pl.any_horizontal(map(self.shares_a_side, self.private))).to_series()
                self._hold(name, self.sets[name].filter(~secret))

    @property
    def dev(self) -> pl.DataFrame:
        return self.sets.get("dev", heldout.NO_PAIRS)

    @property
    def tests(self) -> dict[str, pl.DataFrame]:
        return {name.removeprefix("test "): table for name, table in self.sets.items() if name.startswith("test ")}

    def shares_a_side(self, name: str) -> pl.Expr:
        """Either way round, since a source or the set may have its columns swapped."""
        return self.holds(name, pl.col("first_key")) | self.holds(name, pl.col("second_key"))

    def holds(self, name: str, key: pl.Expr) -> pl.Expr:
        return key.is_in(pl.concat(self.keys[name]).implode())

    def _refuse_swapped(self, table: pl.DataFrame) -> None:
        for name, (first, second) in self.keys.items():
            straight, crossed = (int(table["first_key"].is_in(keys.implode()).sum()) for keys in (first, second))
            if crossed > max(2 * straight, len(second) / 2, 5):
                raise UserError(
                    f"The {name} set of {self.pair} has its languages the other way round from the sources. "
                    f"Mend `columns`; or if the set was carved, delete corpora/{self.pair}.dev.tsv and .test.tsv."
                )

    def apply(self, table: pl.DataFrame) -> pl.DataFrame:
        """Carves the sets that are missing, and rejects the pairs that are held out or over their source's limit."""
        self._refuse_swapped(table)
        table = self._without_edits(self._without_held_out(table))
        missing = [split for split, present in (("dev", "dev" in self.sets), ("test", self.tests)) if not present]
        if missing:
            for split, pairs in heldout.carve(self._limited(table).filter(REASON.is_null()), missing).items():
                path = versions.carved_file(self.workspace, self.pair, split)
                heldout.write_carved(pairs, path)
                self._hold_carved(split)
                say(f"{self.pair}: carved {pairs.height:,} {split} pairs into {path.relative_to(self.workspace.root)}")
            table = self._without_held_out(table)
        return self._limited(table)

    def _without_held_out(self, table: pl.DataFrame) -> pl.DataFrame:
        found = [pl.when(self.shares_a_side(name)).then(pl.lit(f"{HELD_OUT}: {name}")) for name in self.sets]
        return table.with_columns(pl.coalesce(REASON, *found))

    def orphans(self, table: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """The carved pairs that no source has any more: their rows have been edited or deleted."""
        found = {}
        for name in self.carved:
            both = pl.col("first_key").hash(1) ^ pl.col("second_key")
            keyed = self.sets[name].with_columns(first_key=self.keys[name][0], second_key=self.keys[name][1])
            there = table.lazy().filter(pl.col("first_key").is_in(keyed["first_key"].implode())).select(both).collect()
            found[name] = keyed.filter(~both.is_in(there.to_series().implode()))
        return {name: pairs for name, pairs in found.items() if pairs.height}

    def _without_edits(self, table: pl.DataFrame) -> pl.DataFrame:
        """A carved pair whose row was mended on both sides must not come back as a training pair."""
        for name, pairs in self.orphans(table).items() if table.height else ():
            words = text.words(text.masked(pairs["first"]))
            chunks = (table["first_words"].slice(start, CHUNK) for start in range(0, table.height, CHUNK))
            edited = pl.concat(pl.Series(resembling(part, words)) for part in chunks)
            table = table.with_columns(pl.coalesce(REASON, pl.when(edited).then(pl.lit(f"{HELD_OUT}: {name}"))))
        return table

    def _limited(self, table: pl.DataFrame) -> pl.DataFrame:
        for label, source in versions.labelled(self.settings).items():
            if source.max_pairs:
                # By key, so that the choice is spread over the source, and mostly holds when the source grows.
                lot = pl.when(pl.col("action").is_null()).then(pl.col("first_key") ^ pl.col("second_key")).otherwise(0)
                table = table.with_columns(limited(label, source.max_pairs, lot))
        return table

    def write(self, table: pl.DataFrame, folder: Path) -> None:
        weights = {label: float(source.weight) for label, source in versions.labelled(self.settings).items()}
        weight = pl.col("source").replace_strict(weights, default=1.0, return_dtype=pl.Float64)
        train = table.select(*SIDES, "source", "origin", "reason").filter(REASON.is_null())
        train.drop("reason").with_columns(weight=weight).write_parquet(folder / "train.parquet")
        self.rejected(table).select(*SIDES, "reason", "source", "origin").write_parquet(folder / "rejected.parquet")
        self.dev.write_parquet(folder / "dev.parquet")
        (folder / "tests").mkdir()
        for name, test in self.tests.items():
            test.write_parquet(folder / "tests" / f"{name}.parquet")

    def rejected(self, table: pl.DataFrame) -> pl.DataFrame:
        """A pair that was carved has a place of its own, and is no reject."""
        rejected = table.filter(REASON.is_not_null())
        for name in [f"test {CARVED}"] + ([] if self.settings.dev else ["dev"]):
            if name in self.sets:
                own = self.sets[name].select(SIDES).with_columns(reason=pl.lit(f"{HELD_OUT}: {name}"))
                rejected = rejected.join(own, on=[*SIDES, "reason"], how="anti", maintain_order="left")
        return rejected

    def test_infos(self) -> dict[str, TestInfo]:
        return {
            name: TestInfo(
                digest=fingerprint(test.to_dict(as_series=False)),
                sentences=test.height,
                tokenised=any(text.tokenised(test[side]) for side in SIDES),
                private=f"test {name}" in self.private,
            )
            for name, test in self.tests.items()
        }
