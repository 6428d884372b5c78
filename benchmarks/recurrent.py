"""Trains stock fairseq's `lstm` and Tulkki's `luong-global`, at one size, on the same text and the same cores."""

import argparse
import sys
import tempfile
from pathlib import Path

from training import Contest, row
from training_peer import Stock

from tulkki.models.runs import in_use
from tulkki.models.vocabulary import Vocabulary

# Like luong-global, it has a one-way encoder, input feeding, and one table for all embeddings.
LSTM = """
    --arch lstm --encoder-layers {encoder_layers} --decoder-layers {decoder_layers}
    --encoder-embed-dim {width} --encoder-hidden-size {width}
    --decoder-embed-dim {width} --decoder-hidden-size {width} --decoder-out-embed-dim {width}
"""


def main(data: Path, minutes: float, work: Path) -> None:
    files = {
        split: [data / f"multi30k/{split}.{code}.gz" for code in ("en", "de")] for split in ("train", "dev", "test")
    }
    contest = Contest(work, "en-de", **files)
    contest.tulkki("train", contest.direction, "--recipe=luong-global", "--name=ours", f"--minutes={minutes}")
    run = in_use(contest.workspace, contest.direction)["ours"]
    options = run.settings["fairseq"]
    if options["max_tokens"] != 2048:
        sys.exit(f"Tulkki chose another batch size than the baseline's: {run.settings}")
    stock = Stock(work / "stock", Vocabulary.load(run.folder(contest.workspace)))
    stock.prepare(contest.text, test=["Nothing is decoded."])
    _, speed, _ = stock.train(minutes, LSTM.format(**options))
    print("| | Stock fairseq | Tulkki | Times better |\n|---|---|---|---|")
    size = "{encoder_layers}+{decoder_layers} layers of width {width}".format(**options)
    row(f"LSTM, {size}: target tokens a second", speed, run.tokens_per_second)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds multi30k/")
    parser.add_argument("--minutes", type=float, default=1, help="for each of the two runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.data.resolve(), given.minutes, Path(folder))
