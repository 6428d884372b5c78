"""A lab in which systems get onto the board without training: a "model" is a folder that holds its translations."""

import json
import random
import sys
from types import SimpleNamespace

import polars as pl
import pytest

from tulkki.corpus import spelling, versions
from tulkki.corpus.build import build
from tulkki.corpus.keys import sentence_keys
from tulkki.languages import Direction
from tulkki.leaderboard import board, exports, scores, site, submissions
from tulkki.models.runs import Promotion, Run
from tulkki.store import fingerprint

ENGLISH = "the a dog cat house river sees finds wants old new small green today never by under with and but"
FINNISH = "se yksi koira kissa talo joki näkee löytää haluaa vanha uusi pieni vihreä nyt ei luona alla ja tai vaan"


class Lab:
    def __init__(self, workspace):
        self.workspace = workspace
        self.translated = []

    @staticmethod
    def sentences(count, seed=0):
        """Sources, and their word-for-word references."""
        draw = random.Random(seed)
        sides = ENGLISH.split(), FINNISH.split()
        rows = [draw.choices(range(len(sides[0])), k=draw.randint(5, 16)) for _ in range(count)]
        return tuple([" ".join(words[i] for i in row).capitalize() + "." for row in rows] for words in sides)

    @staticmethod
    def spoil(references, share, seed=0):
        """An output with about this share of its words wrong."""
        draw = random.Random(seed)
        return [" ".join("öö" if draw.random() < share else word for word in line.split()) for line in references]

    def file(self, name, lines):
        path = self.workspace.data / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def test_set(self, sources, references, name="news", direction="en-fi", more=(), **settings):
        direction = Direction.parse(direction)
        sides = dict(zip(direction, (sources, references), strict=True))
        paths = [str(self.file(f"{direction.pair}.{name}.{code}", sides[code])) for code in direction.pair]
        further = [str(self.file(f"{name}{number}.{direction.target}", each)) for number, each in enumerate(more)]
        with self.workspace.editing(direction.pair) as document:
            settings |= {"references": {direction.target: further}} if more else {}
            document.setdefault("tests", {})[name] = {"path": paths, **settings}
        return build(self.workspace, direction.pair)

    def submit(self, name, lines, test="news", direction="en-fi"):
        direction = Direction.parse(direction)
        submissions.submit(self.workspace, direction, test, [submissions.Output(name, lines)])
        scores.score_direction(self.workspace, direction)

    def train(self, name, translations, direction="en-fi", seen=(), files=None, **fields):
        """`translations` maps sources to outputs; `seen` holds (language, sentence)."""
        direction = Direction.parse(direction)
        model = fields.pop("model", f"model-{fingerprint([str(direction), name, translations])[:16]}")
        folder = self.workspace.kept.root / model
        folder.mkdir(parents=True, exist_ok=True)
        for file, data in {"translations.json": translations, **(files or {})}.items():
            (folder / file).write_text(json.dumps(data))
        keys = [sentence_keys(pl.Series([text]), spelling.rules(self.workspace, code))[0] for code, text in seen]
        columns = {"language": [code for code, _ in seen], "key": keys}
        pl.DataFrame(columns, {"language": pl.String, "key": pl.UInt64}).write_parquet(folder / "seen.parquet")
        usual = {
            "corpus": versions.current(self.workspace, direction.pair).version,
            "recipe": "transformer",
            "settings": {"name": name},
            "parent": None,
            "parent_model": None,
            "seed": 1,
            "command": f"tulkki train {direction} --name {name}",
            "request": "",
            "licences": ["CC0-1.0"],
            "train_pairs": 3000,
            "train_seconds": 480.0,
            "tokens_per_second": 3500.0,
            "updates": 900,
            "parameters": 6_500_000,
        }
        run = Run(direction=direction, system=name, model=model, **usual | fields)
        record = self.workspace.record(direction.pair)
        record.append(run)
        record.append(Promotion(direction=direction, system=name, model=model))
        scores.score_direction(self.workspace, direction)
        return run

    def translate(self, workspace, run, lines):
        folder = run.folder(workspace)
        self.translated.append(folder.name)
        known = json.loads((folder / "translations.json").read_text())
        return (known.get(line, "öö") for line in lines)

    def rows(self, test="news", direction="en-fi"):
        """What `leaderboard --json` prints for one table, by system."""
        found = json.loads(exports.as_json(board.tables(self.workspace, [Direction.parse(direction)])))
        return {row["system"]: row for row in found if row["test"] == test}

    def publish(self):
        return site.publish(self.workspace).parent


@pytest.fixture
def lab(workspace, monkeypatch):
    lab = Lab(workspace)
    monkeypatch.setitem(sys.modules, "tulkki.models.serving", SimpleNamespace(translations=lab.translate))
    return lab


@pytest.fixture
def news(lab):
    """A test set of 120 sentences in en-fi, and a way to make a model of any quality for it."""
    sources, references = lab.sentences(120)
    lab.test_set(sources, references)

    def model(share, seed=0):
        return dict(zip(sources, lab.spoil(references, share, seed), strict=True))

    return SimpleNamespace(sources=sources, references=references, model=model)
