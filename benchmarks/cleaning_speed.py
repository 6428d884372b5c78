"""Times Tulkki beside OpusFilter on one core, and then builds of 100,000 to a million pairs, with their memory.

python benchmarks/cleaning_speed.py DATA [--opusfilter PYTHON] [--sizes N ...] [--text tatoeba|bible]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cleaning_peer as peer
from cleaning_quality import Pairs, load

from tulkki.workspace import Workspace

LANGUAGES = {"tatoeba": "fi", "bible": "as"}
REPEATS = 3
# All of a build's cleaning, from the files to the kept pairs, but for the word alignment, which the peer's run lacks.
_LIKE_CHECKS = """
import sys, time, pathlib, tulkki.corpus.readers.paths
from tulkki.corpus import assemble, learning, spelling, versions
from tulkki.store import Job
from tulkki.workspace import Workspace
start = time.perf_counter()
workspace = Workspace(pathlib.Path(sys.argv[1]))
(pair,) = workspace.pairs()
settings, rules = workspace.pair_file(pair), [spelling.rules(workspace, code) for code in pair]
choice = learning.Choice(workspace, pair, versions.text_inputs(workspace, pair, settings).unlicensed, None)
assemble.clean_sources(Job(workspace.root, workspace.root, 0), workspace, pair, settings, rules, choice, align=False)
print(time.perf_counter() - start)
"""


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


def run(*command: object) -> Run:
    # An installed package has its bytecode, and so should a checkout.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read()[-2000:])
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read())


def workspace(parent: Path, pairs: Iterable[tuple[str, str]], language: str) -> Path:
    """A new one each time, so that nothing is cached. The text is in two aligned files, as the peer's is."""
    root = Workspace.create(Path(tempfile.mkdtemp(dir=parent))).root
    with (root / "text.en").open("w") as first, (root / f"text.{language}").open("w") as second:
        for a, b in pairs:
            first.write(f"{a}\n")
            second.write(f"{b}\n")
    (root / "corpora" / f"en-{language}.yaml").write_text(f"sources: [{{path: [text.en, text.{language}]}}]\n")
    return root


def build(root: Path) -> Run:
    return run(sys.executable, "-m", "tulkki", "-C", root, "build")


def beside_peer(data: Path, python: Path, folder: Path) -> None:
    print("| Text | Measure | Tulkki, s | OpusFilter, s | Ratio | Without its two slowest filters, s | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for text, language in LANGUAGES.items():
        pairs = load(data, text, language)
        peers = [run(*peer.prepare(python, pairs, language, folder / "peer", each)) for each in (True, False)]
        checks = [run(sys.executable, "-c", _LIKE_CHECKS, workspace(folder, pairs, language)) for _ in range(REPEATS)]
        builds = [build(workspace(folder, pairs, language)) for _ in range(REPEATS)]
        measures = {
            "like checks": (median(float(each.output) for each in checks), [float(each.output) for each in peers]),
            "whole build": (median(each.seconds for each in builds), [each.seconds for each in peers]),
            "whole build, CPU time": (median(each.cpu for each in builds), [each.cpu for each in peers]),
        }
        for name, (ours, theirs) in measures.items():
            figures = " | ".join(f"{each:.2f} | {each / ours:.1f}" for each in theirs)
            print(f"| {text} en-{language}, {len(pairs):,} | {name} | {ours:.2f} | {figures} |", flush=True)
    print()


def joined(pairs: Pairs, size: int, text: str) -> Iterator[tuple[str, str]]:
    """Distinct pairs, each made of a real one and another, or of a verse and the opening words of another."""
    chance, words = random.Random(0), 4 if text == "bible" else None
    for _ in range(size):
        (a, b), (c, d) = chance.choice(pairs), chance.choice(pairs)
        yield " ".join([a, *c.split()[:words]]), " ".join([b, *d.split()[:words]])


def scale(data: Path, text: str, sizes: list[int], folder: Path, monolingual: bool) -> None:
    unit = "Lines" if monolingual else "Pairs"
    print(f"| {unit} | Text, MB | Build, s | CPU, s | Seconds for each 100,000 | Peak memory, MB | Nothing new, s |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    pairs = load(data, text, LANGUAGES[text])
    for size in sizes:
        root = workspace(folder, joined(pairs, size, text), LANGUAGES[text])
        if monolingual:
            language, few = LANGUAGES[text], workspace(folder, pairs[:5000], LANGUAGES[text])
            (root / "text.en").unlink()
            settings = f"sources: [{{path: {few}}}]\nmonolingual: [{{path: text.{language}, language: {language}}}]\n"
            (root / "corpora" / f"en-{language}.yaml").write_text(settings)
        megabytes = sum(path.stat().st_size for path in root.glob("text.*")) / 2**20
        first, again = build(root), build(root)
        print(
            f"| {size:,} | {megabytes:.0f} | {first.seconds:.1f} | {first.cpu:.1f} | {first.seconds / size * 1e5:.2f} "
            f"| {first.megabytes:,.0f} | {again.seconds:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--opusfilter", type=Path, metavar="PYTHON", help="a Python that has OpusFilter")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000, 300_000, 1_000_000])
    parser.add_argument("--text", choices=LANGUAGES, default="tatoeba", help="what the large corpora are made of")
    parser.add_argument("--monolingual", action="store_true", help="use one side of them, beside 5,000 pairs")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        if options.opusfilter:
            beside_peer(options.data, options.opusfilter, Path(folder))
        if options.sizes:
            scale(options.data, options.text, options.sizes, Path(folder), options.monolingual)


if __name__ == "__main__":
    main()
