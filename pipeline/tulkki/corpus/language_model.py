"""The fastText model that identifies languages: one trained on the workspace's own text, or a pretrained one."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import fasttext
import polars as pl

from tulkki.errors import UserError
from tulkki.languages import base_code

FILE = "model.bin"
SAMPLE = 4000  # lines of each language
MIN_LINES = 50  # a language with fewer is not learned
SETTINGS = {"dim": 8, "minn": 2, "maxn": 4, "bucket": 50_000, "minCount": 1, "epoch": 2, "lr": 0.5}
# Training repeats only on one thread, and there fastText 0.9.3 leaves most of its matrix as it found it in memory,
# which can end in NaN. So it runs in a new process, whose memory is zeros.
_TRAIN = (
    "import fasttext, json, sys;"
    "fasttext.train_supervised(sys.argv[1], thread=1, verbose=0, **json.loads(sys.argv[3])).save_model(sys.argv[2])"
)
_ZEROED = {"MALLOC_PERTURB_": "255", "OPENBLAS_NUM_THREADS": "1"}


class LanguageModel:
    def __init__(self, path: Path) -> None:
        try:
            self._model = fasttext.load_model(str(path))
        except ValueError as error:
            raise UserError(
                f"{path} is not a fastText model. Mend `cleaning.language_model` in tulkki.yaml."
            ) from error
        self._codes = {label: base_code(label.removeprefix("__label__")) for label in self._model.get_labels()}
        self.languages = set(filter(None, self._codes.values()))

    def predict(self, words: pl.Series, confidence: float) -> pl.Series:
        """The language of each line, or null where the model is less sure than this."""
        labels, _ = self._model.predict(words.to_list(), threshold=confidence)
        return pl.Series([self._codes[each[0]] if each else None for each in labels], dtype=pl.String)


def train(samples: dict[str, pl.Series], folder: Path, scratch: Path) -> None:
    """Writes a model into the folder, if there are two languages to tell apart."""
    usable = {code: lines.filter(lines.str.len_chars() >= 8).unique().sort() for code, lines in samples.items()}
    known = {code: lines.to_list() for code, lines in sorted(usable.items()) if len(lines) >= MIN_LINES}
    if len(known) < 2:
        return
    chance = random.Random(0)
    lines = []
    for language, found in known.items():
        # Each language gets as many lines, so that none is favoured for having more text.
        chance.shuffle(found)
        lines += [f"__label__{language} {_excerpt(found[number % len(found)], chance)}\n" for number in range(SAMPLE)]
    chance.shuffle(lines)
    (scratch / "lines.txt").write_text("".join(lines), encoding="utf-8")
    command = [sys.executable, "-P", "-c", _TRAIN, scratch / "lines.txt", folder / FILE, json.dumps(SETTINGS)]
    subprocess.run(command, check=True, env=os.environ | _ZEROED)


def _excerpt(line: str, chance: random.Random) -> str:
    """A few words of a line. Short lines make the model learn every word, and keep length from telling a language."""
    words = line.split()
    start = int(chance.random() * max(len(words) - 4, 1))
    return " ".join(words[start : start + 5])
