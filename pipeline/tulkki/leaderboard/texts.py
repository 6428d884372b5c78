"""A test set's sentences, as one direction reads them."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tulkki.corpus.spelling import Rules
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.store import fingerprint
from tulkki.workspace import Workspace


@dataclass(frozen=True)
class Texts:
    sources: list[str]
    references: list[list[str]]  # one or more for each source

    @cached_property
    def sources_id(self) -> str:
        """An output stays good for as long as this does, whatever is mended in the references."""
        return fingerprint(self.sources)


def read_test(workspace: Workspace, corpus: Corpus, direction: Direction, test: str) -> Texts:
    if not corpus.folder(workspace).is_dir():
        raise UserError(f"The files of {direction.pair}'s corpus are missing. Run `tulkki build {direction.pair}`.")
    table = pl.read_parquet(corpus.folder(workspace) / "tests" / f"{test}.parquet", glob=False)
    source, target = direction.columns
    further = table[f"more_{target}"].to_list() if f"more_{target}" in table.columns else [None] * len(table)
    references = [
        [first, *(text for text in more or [] if text and text.strip())]
        for first, more in zip(table[target].to_list(), further, strict=True)
    ]
    return Texts(table[source].to_list(), references)


def spelling_id(rules: Rules) -> str:
    """Stands for the rules that can change a score."""
    return fingerprint(rules.model_dump(include={"replace", "transliterate"}, exclude_defaults=True))[:8]
