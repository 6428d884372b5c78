"""Which language model a build uses: a named one, the one that the record pins, or a new one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from tulkki.corpus import fetch, language_model, sources, spelling, text, versions
from tulkki.corpus.filters import SIDES
from tulkki.corpus.language_model import FILE, SAMPLE, LanguageModel
from tulkki.corpus.normalise import normalise
from tulkki.corpus.spelling import Rules
from tulkki.corpus.versions import VERSION
from tulkki.errors import UserError
from tulkki.languages import Pair, language_name
from tulkki.settings.cleaning import GLOTLID
from tulkki.settings.sources import Source
from tulkki.store import Job
from tulkki.workspace import MARKER, Workspace

GLOTLID_URL = "https://huggingface.co/cis-lmu/glotlid/resolve/main/model_v3.bin"


class Choice:
    """`name` is the kept folder that the record pins. A pair keeps it for as long as its own text is unchanged."""

    def __init__(self, workspace: Workspace, pair: Pair, text_inputs: dict[str, str], pinned: str | None) -> None:
        self.workspace, self.pair = workspace, pair
        self.named = workspace.settings.cleaning.language_model
        self.name = pinned
        if not self.named and not (self.name and (workspace.kept.root / self.name).is_dir()):
            self.others = list(_other_sources(workspace, pair))
            self.inputs = {"pair": pair, "own": text_inputs, "others": [(each, key) for each, _, key in self.others]}
            self.name = workspace.kept.folder("languages", VERSION, self.inputs).name

    def load(self, table: pl.DataFrame) -> LanguageModel | None:
        """`table` is the pair's own text. None where the workspace has too little to learn two languages from."""
        if not self.named and not (self.workspace.kept.root / str(self.name)).is_dir():
            self.workspace.kept.ensure("languages", VERSION, self.inputs, lambda job: self._learn(job, table))
        return self.ready()

    def ready(self) -> LanguageModel | None:
        """The model as it is, with nothing learned."""
        if self.named:
            return LanguageModel(_pretrained(self.workspace, self.named), language_model.PRETRAINED_ODDS)
        path = self.workspace.kept.root / str(self.name) / FILE
        return LanguageModel(path) if path.exists() else None

    def _learn(self, job: Job, table: pl.DataFrame) -> None:
        own = table.select("first_words", "second_words", "reason").filter(pl.col("reason").is_null())
        found = [(self.pair, own.gather_every(own.height // SAMPLE + 1))]
        for pair, source, key in self.others:
            # A pair that is broken fails its own build, and no other.
            with suppress(UserError, OSError):
                found.append((pair, _sample(self.workspace, pair, source, key)))
        samples = defaultdict(list)
        for pair, sample in found:
            for side, language in zip(SIDES, pair, strict=True):
                samples[language].append(sample[f"{side}_words"])
        language_model.train({code: pl.concat(parts) for code, parts in samples.items()}, job)


def _other_sources(workspace: Workspace, own: Pair) -> Iterator[tuple[Pair, Source, str]]:
    """The other pairs' text that is at hand. A pair that has only test sets lends those."""
    for pair in sorted(workspace.pairs().keys() - {own}):
        with suppress(UserError, OSError):
            settings = workspace.pair_file(pair)
            for source in settings.sources or settings.tests.values():
                if sources.local(workspace, pair, source):
                    yield pair, source, versions.source_fingerprints(workspace, pair, source, [None])[0]


def _sample(workspace: Workspace, pair: Pair, source: Source, key: str) -> pl.DataFrame:
    rules = [spelling.rules(workspace, language) for language in pair]

    def make(job: Job) -> None:
        raw = sources.read(sources.fetch(workspace, pair, source), pair, source)
        raw = raw.gather_every(raw.height // SAMPLE + 1)
        sample = pl.DataFrame(
            text.words(text.masked(pl.Series(f"{side}_words", normalise(raw[side].to_list(), each), pl.String)))
            for side, each in zip(SIDES, rules, strict=True)
        )
        sample.filter(pl.col("first_words") != pl.col("second_words")).write_parquet(job.out / "sample.parquet")

    inputs = {"pair": pair, "source": key, "rules": [each.model_dump() for each in rules]}
    return pl.read_parquet(workspace.cache.ensure("sample", VERSION, inputs, make) / "sample.parquet", glob=False)


def _pretrained(workspace: Workspace, named: str) -> Path:
    if named.lower() == GLOTLID:
        remote = fetch.Remote("GlotLID", fetch.place(workspace, GLOTLID_URL, FILE), lambda: GLOTLID_URL)
        fetch.ensure(workspace, [remote], False, lambda new: LanguageModel(new[0]))
        return remote.path
    path = workspace.root / sources.expanded(named)
    if not path.is_file():
        raise UserError(f"{path} is missing. In {MARKER}, set language_model to a fastText model or to {GLOTLID}.")
    return path


def blind_spots(pair: Pair, rules: list[Rules], model: LanguageModel | None) -> list[str]:
    """Notes for the report, on the languages that only letters can tell."""
    known = model.languages if model else set()
    neighbours = [language_name(code) for each in rules for code in each.neighbours if code not in known]
    if unknown := [language_name(code) for code in pair if code not in known]:
        return [f"Language identification does not know {' or '.join(unknown)}, so it goes by script and letters."]
    if not neighbours and known > set(pair):
        return []
    return [
        f"Language identification has not seen {' or '.join(neighbours) or 'any other language'}, so it will miss much "
        f"of a neighbour in the same script. Add a corpus of it and run `tulkki build {pair} --relearn`, "
        "or name a pretrained language_model."
    ]
