"""Times scoring beside `sacrebleu --paired-bs`, and publishing a board of 50 directions and 600 systems.

python benchmarks/leaderboard.py DATA
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from tulkki.corpus import spelling
from tulkki.corpus.sources import read_lines
from tulkki.languages import Pair
from tulkki.leaderboard import board
from tulkki.workspace import Workspace

SYSTEMS = 10
DIRECTIONS = 50
EN_FI = Pair("en", "fi")


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: str = ""


def run(module: str, *arguments: object) -> Timed:
    """A whole process, start-up included, as a user waits for it."""
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Timed(time.perf_counter() - start, cpu, done.stdout)


def tulkki(workspace: Workspace, *arguments: object) -> Timed:
    return run("tulkki", "-C", workspace.root, *arguments)


def shown(workspace: Workspace, command: str) -> Timed:
    """The median of five runs, since one is too short to trust."""
    return sorted((tulkki(workspace, command) for _ in range(5)), key=lambda run: run.cpu_seconds)[2]


def report(task: str, timed: Timed, peer: Timed | None = None) -> None:
    ratio = f"{peer.cpu_seconds / timed.cpu_seconds:.1f}x" if peer else ""
    print(f"| {task} | {timed.seconds:.2f} | {timed.cpu_seconds:.2f} | {ratio} |", flush=True)


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def systems(wmt: Path, folder: Path, count: int) -> list[Path]:
    """The four real outputs, and more that each lack a word a sentence, so that no cache has met their text."""
    real = [read_lines(path, "fi") for path in sorted((wmt / "outputs").glob("*.sgm"))]
    draw = random.Random(1)

    def shortened(line: str) -> str:
        words = line.split()
        if len(words) > 1:
            del words[draw.randrange(len(words))]
        return " ".join(words)

    made = [[shortened(line) for line in real[number % len(real)]] for number in range(count - len(real))]
    return [write(folder / f"system-{number}.txt", lines) for number, lines in enumerate(real + made)]


def new_workspace(root: Path, texts: list[Path]) -> Workspace:
    workspace = Workspace.create(root)
    tulkki(workspace, "add", EN_FI, *texts, "--test", "newstest2017")
    return workspace


def largest_difference(workspace: Workspace, table: str) -> float:
    """Between the peer's scores and ours with spelling as written. Both must have done the same work."""
    rows = sorted(board.tables(workspace)[0].rows, key=lambda row: row.score.system)
    totals = [row.score.measures.plain or row.score.measures for row in rows if row.score.origin == "submitted"]
    ours: list[float] = [getattr(each, metric) for each in totals for metric in board.METRICS]
    theirs = map(float, re.findall(r"([\d.]+) \([\d.]+ ±", table))
    return max(abs(a - b) for a, b in zip(ours, theirs, strict=True))


def widen(workspace: Workspace) -> None:
    """Repeats en-fi's record under private-use language codes. Each direction is then read and written in full."""
    codes = ("q" + "".join(letters) for letters in product(ascii_lowercase, repeat=2))
    with workspace.editing(EN_FI) as document:
        document["systems"] = [{"name": f"cat-{number}", "direction": "en-fi", "command": "cat"} for number in (1, 2)]
    for number in (1, 2):
        tulkki(workspace, "train", "en-fi", "--name", f"cat-{number}")
    record, settings = workspace.record(EN_FI).path.read_text(), workspace.pairs()[EN_FI].read_text()
    (workspace.root / "spelling").mkdir()
    for code in islice(codes, DIRECTIONS - 1):
        shutil.copyfile(spelling.SHIPPED / "fi.yaml", workspace.root / "spelling" / f"{code}.yaml")
        (workspace.corpora / f"en-{code}.yaml").write_text(settings.replace("en-fi", f"en-{code}"))
        workspace.record(Pair("en", code)).path.write_text(record.replace('"en-fi"', f'"en-{code}"'))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wmt/")
    wmt = parser.parse_args().data / "wmt"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sides = {"en": "newstest2017-enfi-src.en.sgm", "fi": "newstest2017-enfi-ref.fi.sgm"}
        texts = [write(folder / f"news.{code}", read_lines(wmt / name, code)) for code, name in sides.items()]
        *outputs, unscored = systems(wmt, folder, SYSTEMS + 1)
        print("| Task | Seconds | CPU seconds | Speed against sacreBLEU, by CPU time |\n|---|--:|--:|--:|")

        metrics = ("-m", "bleu", "chrf", "ter", "--chrf-word-order", 2)
        peer = run("sacrebleu", texts[1], "-i", *outputs, *metrics, "--paired-bs", "-f", "text", "-w", 4)
        report("`sacrebleu --paired-bs`, 10 systems", peer)
        together = new_workspace(folder / "together", texts)
        report("One `tulkki submit` of 10 files", tulkki(together, "submit", "en-fi", *outputs), peer)
        difference = largest_difference(together, peer.output)
        apart = new_workspace(folder / "apart", texts)
        each = [tulkki(apart, "submit", "en-fi", path) for path in outputs]
        total = Timed(sum(one.seconds for one in each), sum(one.cpu_seconds for one in each))
        report("Ten `tulkki submit`s of one file", total, peer)
        report("`tulkki --help`", shown(together, "--help"))
        for command in ("status", "leaderboard"):
            report(f"`tulkki {command}`, 1 direction", shown(together, command))

        widen(together)
        report("`tulkki publish`, 50 directions, 49 of them new", tulkki(together, "publish"))
        newcomer = tulkki(together, "submit", "en-fi", unscored)
        report("`tulkki submit`, 50 directions: one new score, and publishing", newcomer)
        for command in ("status", "leaderboard"):
            report(f"`tulkki {command}`, 50 directions", shown(together, command))
        rows = sum(len(table.rows) for table in board.tables(together))
        print(f"\nThe wide board has {rows} rows. Scores differ from sacreBLEU's by at most {difference:.4f}.")


if __name__ == "__main__":
    main()
