"""Trains and decodes with stock fairseq and with Tulkki, at one size, on the same text and the same cores."""

import argparse
import gzip
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from sacrebleu import corpus_bleu
from training_measure import Measured, measure
from training_peer import Stock

from tulkki.corpus.build import build
from tulkki.languages import Direction
from tulkki.models import fairseq
from tulkki.models.runs import Run, in_use
from tulkki.models.text import training_text
from tulkki.models.translate import Translator
from tulkki.models.vocabulary import Vocabulary
from tulkki.workspace import Workspace

UNQUANTISED = """
import pathlib, sys
from tulkki_fairseq import convert, weights
model, pieces = weights.restore(folder := pathlib.Path(sys.argv[1]))
convert.convert(model, pieces.symbols, folder / "ctranslate2", quantization=None)
"""
Curve = list[tuple[float, float]]  # minutes, and BLEU on dev


def translate(model: Path, lines: list[str]) -> list[str]:
    return [found[0].text for found in Translator([model])(lines)]


class Contest:
    """One corpus, cleaned once for both sides."""

    def __init__(self, folder: Path, direction: str, train: list[Path], dev: list[Path], test: list[Path]) -> None:
        self.workspace, self.direction = Workspace.create(folder), Direction.parse(direction)
        self.tulkki("add", direction, *train)
        self.tulkki("add", direction, *dev, "--dev")
        self.tulkki("add", direction, *test, "--test=test")
        self.text = training_text(self.workspace, build(self.workspace, self.direction.pair), self.direction, [])

    def tulkki(self, *arguments: object, stdin: str = "", **variables: str) -> Measured:
        command = [sys.executable, "-m", "tulkki", *arguments]
        return measure(command, os.environ | variables, self.workspace.root, stdin)

    def train(self, name: str, minutes: float, seed: int = 1, **variables: str) -> tuple[Measured, Run]:
        options = [f"--name={name}", f"--minutes={minutes}", f"--seed={seed}"]
        return self.tulkki("train", self.direction, *options, **variables), in_use(self.workspace, self.direction)[name]

    def stock(self, run: Run, test: list[str]) -> Stock:
        shape = [run.settings["fairseq"][name] for name in ("encoder_layers", "decoder_layers", "width", "max_tokens")]
        if shape != [3, 3, 256, 2048]:
            sys.exit(f"Tulkki chose another size than the baseline's: {run.settings}")
        stock = Stock(self.workspace.root / "stock", Vocabulary.load(run.folder(self.workspace)))
        stock.prepare(self.text, test)
        return stock

    def dev_bleu(self, outputs: list[str]) -> float:
        return corpus_bleu(outputs, [self.text.dev[self.direction.target].to_list()]).score

    def point(self, run: Run) -> tuple[float, float]:
        outputs = translate(run.folder(self.workspace), self.text.dev[self.direction.source].to_list())
        return run.train_seconds / 60, self.dev_bleu(outputs)


def row(what: str, stock: float, ours: float, digits: int = 0, less_is_better: bool = False) -> None:
    ratio = stock / ours if less_is_better else ours / stock
    print(f"| {what} | {stock:,.{digits}f} | {ours:,.{digits}f} | {ratio:.2f} |", flush=True)


def throughput(contest: Contest, name: str, stock: float, run: Run, minutes: float) -> None:
    row(f"{name}: target tokens a second", stock, run.tokens_per_second)
    # The store's key holds no precision, so another seed is what makes this a new run.
    _, plain = contest.train("float32", minutes, seed=2, TULKKI_PRECISION="float32")
    row(f"{name}: the same with bf16 off", stock, plain.tokens_per_second)


def decoding(contest: Contest, stock: Stock, run: Run, test: list[str], references: list[str]) -> str:
    command = ["translate", contest.direction, f"--system={run.system}"]
    theirs, _ = stock.generate("checkpoint_last.pt", "test")
    ours = contest.tulkki(*command, stdin="\n".join(test))
    row(f"Decoding {len(test):,} sentences at beam 5: seconds", theirs.seconds, ours.seconds, 1, less_is_better=True)
    row("Decoding: peak MB", theirs.megabytes, ours.megabytes, less_is_better=True)
    cold = statistics.median(contest.tulkki(*command, stdin=line).seconds for line in test[:5])
    copy = shutil.copytree(run.folder(contest.workspace), contest.workspace.root / "unquantised")
    measure([sys.executable, "-c", UNQUANTISED, copy], fairseq.environment(), copy)
    int8, full = (corpus_bleu(each, [references]).score for each in (ours.output.splitlines(), translate(copy, test)))
    return f"Test BLEU: {int8:.2f} in int8, {full:.2f} unquantised. One sentence from a cold start: {cold:.2f} s."


def plot(curves: dict[str, Curve], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, curve in curves.items():
        axes.plot(*zip(*curve, strict=True), marker="o", label=label)
        print(f"{label}:", ", ".join(f"{bleu:.2f} after {minutes:.1f} min" for minutes, bleu in curve))
    axes.set(xlabel="Minutes of training", ylabel="BLEU on dev", title="Multi30k, English to German", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main(data: Path, stock_minutes: float, minutes: float, short: float, picture: Path | None, work: Path) -> None:
    files = {
        split: [data / f"multi30k/{split}.{code}.gz" for code in ("en", "de")] for split in ("train", "dev", "test")
    }
    test, references = (gzip.decompress(path.read_bytes()).decode().splitlines() for path in files["test"])
    print("| | Stock fairseq | Tulkki | Times better |\n|---|---|---|---|")

    captions = Contest(work / "multi30k", "en-de", **files)
    if not picture:
        _, run = captions.train("short", short)
        return row("Multi30k: target tokens a second", captions.stock(run, test).train(short)[1], run.tokens_per_second)
    runs = [captions.train(name, budget) for name, budget in (("brief", minutes / 6), ("whole", minutes))]
    ours, run = runs[-1]
    stock = captions.stock(run, test)
    theirs, speed, checkpoints = stock.train(stock_minutes)
    throughput(captions, "Multi30k", speed, run, short)
    row("Multi30k: peak MB in training", theirs.megabytes, ours.megabytes, less_is_better=True)

    bible = Contest(
        work / "bible", "en-as", *([data / f"bible/en-as.{name}"] for name in ("train.tsv.gz", "dev.tsv", "test.tsv"))
    )
    _, verses = bible.train("default", short)
    throughput(bible, "Bible", bible.stock(verses, test).train(short)[1], verses, short)

    print(f"\n{decoding(captions, stock, run, test, references)}\n")
    # The last two checkpoints, so that one unlucky end does not lower the bar, and a few on the way there.
    names = list(checkpoints)
    chosen = [*names[1 : -2 : len(names) // 4 + 1], *names[-2:]]
    curve = [(checkpoints[name], captions.dev_bleu(stock.generate(name, "valid")[1])) for name in chosen]
    plot({"Stock fairseq": curve, "Tulkki, a run for each budget": [captions.point(run) for _, run in runs]}, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds multi30k/ and bible/")
    parser.add_argument("--stock-minutes", type=float, default=30)
    parser.add_argument("--minutes", type=float, help="Tulkki's; the default is a fifth of stock's")
    parser.add_argument("--short-minutes", type=float, default=1, help="for each run that only measures speed")
    parser.add_argument("--plot", type=Path, default=Path("training.png"))
    parser.add_argument("--speed-only", dest="plot", action="store_const", const=None, help="just the first row")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        minutes = given.minutes or given.stock_minutes / 5
        main(given.data.resolve(), given.stock_minutes, minutes, given.short_minutes, given.plot, Path(folder))
