"""What the benchmarks of quality share: a workspace of public text, systems in its YAML, and rows with intervals."""

import argparse
import gzip
import os
import random
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tulkki.languages import Direction, Pair
from tulkki.leaderboard import board
from tulkki.leaderboard.board import Entry
from tulkki.settings.systems import parts
from tulkki.workspace import Workspace

FOLDERS = {"fi": "tatoeba", "es": "tatoeba", "tr": "tatoeba", "as": "bible", "bn": "bible"}
FLORES = {"en": "eng_Latn", "fi": "fin_Latn", "as": "asm_Beng", "de": "deu_Latn"}
Rows = list[tuple[str, ...]]


def arguments(description: str | None, parts: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument("work", type=Path, help="a folder for the workspaces; what it holds is not trained again")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--updates", type=int, help="for each system with a large corpus")
    parser.add_argument("--jobs", type=int, default=1, help="how many systems train at once, sharing any GPU")
    given = parser.parse_args()
    if given.jobs > 1:
        os.environ.update(TULKKI_SHARE_GPU="1", OMP_NUM_THREADS="1")
    return given


class Study:
    def __init__(self, given: argparse.Namespace, name: str) -> None:
        self.data, self.jobs, self.workspace = given.data.resolve(), given.jobs, Workspace.create(given.work / name)
        self.large = {"updates": given.updates} if given.updates else {}

    def tulkki(self, *words: object, stdin: str = "") -> str:
        command = [sys.executable, "-m", "tulkki", "-C", self.workspace.root, *map(str, words)]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout

    def public(self, code: str, split: str) -> Rows:
        """Pairs of English and a language. Training pairs come in a fixed random order."""

        def lines(name: str) -> list[str]:
            data = (self.data / name).read_bytes()
            return (gzip.decompress(data) if name.endswith(".gz") else data).decode().split("\n")[:-1]

        if split == "flores":
            return list(zip(*(lines(f"flores200/{FLORES[each]}.devtest") for each in ("en", code)), strict=True))
        if code == "de":
            return list(zip(*(lines(f"multi30k/{split}.{each}.gz") for each in ("en", code)), strict=True))
        name = f"{FOLDERS[code]}/en-{code}.{split}.tsv"
        rows = [tuple(line.split("\t")) for line in lines(f"{name}.gz" if split == "train" else name)]
        return random.Random(0).sample(rows, len(rows)) if split == "train" else rows

    def source(self, name: str, languages: tuple[str, ...], rows: Rows) -> dict[str, object]:
        """Writes a file for each language, and returns the source's YAML."""
        self.workspace.data.mkdir(exist_ok=True)
        paths = [f"data/{name}.{code}" for code in languages]
        for path, side in zip(paths, zip(*rows, strict=True), strict=True):
            (self.workspace.root / path).write_text("".join(f"{text}\n" for text in side), encoding="utf-8")
        return {"path": paths} if paths[1:] else {"path": paths[0], "language": languages[0]}

    def pair(self, code: str, train: Rows | None = None, tests: tuple[str, ...] = ("test",), **more: object) -> None:
        def split(name: str, rows: Rows | None = None) -> dict[str, object]:
            return self.source(f"{code}-{name}", ("en", code), rows or self.public(code, name))

        with self.workspace.editing(Pair("en", code)) as document:
            document.update(
                sources=[split("train", train)], dev=split("dev"), tests={t: split(t) for t in tests}, **more
            )

    def enter(self, systems: dict[str, dict[str, object]]) -> None:
        """All go into the YAML before any is trained, so that parents avoid their children's held-out text."""
        for system_id, settings in systems.items():
            direction, name = parts(system_id)
            entry = {"name": name, "direction": str(direction)}
            with self.workspace.editing(direction.pair) as document:
                others = [each for each in document.get("systems", []) if not entry.items() <= dict(each).items()]
                document["systems"] = [*others, entry | settings]

    def train(self, systems: dict[str, dict[str, object]]) -> None:
        self.enter(systems)
        self.tulkki("build")
        self.together(
            [lambda each=each: self.tulkki("train", *each.replace("/", " --name=").split()) for each in systems]
        )

    def together(self, tasks: list[Callable[[], object]]) -> None:
        with ThreadPoolExecutor(self.jobs) as pool:
            for started in [pool.submit(task) for task in tasks]:
                started.result()

    def table(self, direction: str, test: str = "test") -> board.Table:
        return next(each for each in board.tables(self.workspace, [Direction.parse(direction)]) if each.test == test)

    def entry(self, system_id: str, test: str = "test") -> Entry:
        direction, name = parts(system_id)
        rows = self.table(str(direction), test).rows
        return Entry([next(row for row in rows if row.score.system == name)])


def bleu(entry: Entry) -> str:
    return "{:.1f} ({:.1f}–{:.1f})".format(entry.mean["bleu"], *entry.bleu_ci)


def gain(*pairs: tuple[Entry, Entry]) -> str:
    """The mean of some gains in BLEU, with its 95% interval by the paired bootstrap."""
    mean = np.mean([new.mean["bleu"] - old.mean["bleu"] for new, old in pairs])
    samples = np.mean([new.samples["bleu"] - old.samples["bleu"] for new, old in pairs], axis=0)
    return "{:+.1f} ({:.1f} to {:.1f})".format(mean, *np.quantile(samples, [0.025, 0.975]))


def heading(*columns: str) -> None:
    print()
    line(*columns)
    print("|---" * len(columns) + "|")


def line(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
