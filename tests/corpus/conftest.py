import random

import polars as pl
import pytest

from tulkki.corpus.build import build
from tulkki.languages import Pair


class Desk:
    """One pair of a workspace, whose text is two aligned files."""

    def __init__(self, workspace, pair):
        self.workspace, self.pair = workspace, Pair.parse(pair)

    def text(self, name, pairs, more=""):
        """Writes the files, and returns the source that names them."""
        for column, code in enumerate(self.pair):
            lines = "".join(f"{each[column]}\n" for each in pairs)
            (self.workspace.root / f"{name}-{self.pair.second}.{code}").write_text(lines, encoding="utf-8")
        files = ", ".join(f"{name}-{self.pair.second}.{code}" for code in self.pair)
        return f"{{path: [{files}], columns: [{', '.join(self.pair)}], {more}}}"

    def settle(self, settings):
        (self.workspace.corpora / f"{self.pair}.yaml").write_text(settings, encoding="utf-8")
        return self

    def give(self, pairs, more="", carve=False, test=(("Held out.", "Pidetty erillään."),)):
        held = f"dev: {self.text('dev', [('Set aside.', 'Pantu sivuun.')])}\ntests: {{own: {self.text('test', test)}}}"
        return self.settle(f"sources: [{self.text('text', pairs, more)}]\n{'' if carve else held}\n")

    def build(self, **options):
        self.corpus = build(self.workspace, self.pair, **options)
        self.folder = self.corpus.folder(self.workspace)
        return self

    def rows(self, part, *more):
        return pl.read_parquet(self.folder / f"{part}.parquet").select("first", "second", *more).rows()

    @property
    def reasons(self):
        return {(first, second): reason for first, second, reason in self.rows("rejected", "reason")}


@pytest.fixture
def desk(workspace):
    return lambda pair="en-fi": Desk(workspace, pair)


@pytest.fixture(scope="session")
def invented():
    """Makes pairs of two invented languages that translate word for word. A longer list begins with a shorter one."""

    def make(count, seed=0):
        chance = random.Random(0)
        words = [
            ["".join(chance.choice(a) + chance.choice(b) for _ in range(chance.randint(2, 3))) for _ in range(150)]
            for a, b in (("bdfgw", "eo"), ("klmnt", "aiuä"))
        ]
        chance.seed(seed)
        chosen = [chance.sample(range(150), chance.randint(6, 10)) for _ in range(count)]
        return [tuple(" ".join(side[word] for word in each).capitalize() + "." for side in words) for each in chosen]

    return make
