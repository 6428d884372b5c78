"""The fastText model that identifies languages: one trained on the workspace's own text, or a pretrained one."""

import math
import mmap
import random
import re
from collections.abc import Iterator
from pathlib import Path

import fasttext
import polars as pl

from tulkki.corpus import fasttext_child
from tulkki.errors import UserError
from tulkki.languages import base_code
from tulkki.store import Job

FILE = "model.bin"
SAMPLE = 6000  # lines of each language
MIN_LINES = 50  # a language with fewer is not learned
# A small model and one gentle pass: the text holds the very noise that is sought, and must not be learned by heart.
SETTINGS = {"dim": 8, "minn": 2, "maxn": 3, "bucket": 50_000, "minCount": 20, "epoch": 1, "lr": 0.3}
# Log odds that another language needs, in a line of USUAL_LETTERS. Pretrained models are far surer of themselves.
ODDS, PRETRAINED_ODDS = 1.0, 5.0
USUAL_LETTERS = 16
# A line gets a closer look if this share of the words in its first so many characters seem foreign.
DOUBTFUL, OPENING = 0.4, 80
_MAGIC = (793712314).to_bytes(4, "little")


class LanguageModel:
    def __init__(self, path: Path, odds: float = ODDS) -> None:
        self._odds, mend = odds, "Mend `cleaning.language_model` in tulkki.yaml."
        try:
            if _words_cut_short(path):
                raise UserError(f"{path} is cut short. Get a whole copy.")
            self._model = fasttext.load_model(str(path))
        except (ValueError, MemoryError) as error:
            raise UserError(f"{path} is not a whole fastText model. {mend}") from error
        # fastText loads a file that is cut short without a word, and leaves the last matrix empty.
        if not self._model.f.getArgs().qout and not memoryview(self._model.f.getOutputMatrix()).nbytes:
            raise UserError(f"{path} is cut short. Get a whole copy.")
        if self._model.f.getArgs().model.name != "supervised":
            raise UserError(f"{path} holds word vectors, and tells no languages. {mend}")
        self._codes = {label: base_code(label.removeprefix("__label__")) for label in self._model.get_labels()}
        self.languages = set(filter(None, self._codes.values()))

    def doubts(self, lines: pl.Series, language: str) -> pl.Series:
        """Which lines have many words that seem foreign. This quick look asks the model about each word only once."""
        split = lines.str.head(OPENING).str.split(" ")
        words = split.explode().unique()
        labels, _ = self._model.predict(words.to_list())
        foreign = words.filter([bool(each) and self._codes[each[0]] != language for each in labels])
        return split.list.eval(pl.element().is_in(foreign.implode())).list.mean() >= DOUBTFUL

    def other_languages(self, lines: pl.Series, language: str) -> Iterator[str | None]:
        """For each line, the language that it is confidently in, if that is not this one."""
        for words, labels, chances in zip(lines, *self._model.predict(lines.to_list(), k=20), strict=True):
            codes = [self._codes[label] for label in labels]
            if not codes or codes[0] == language:
                yield None
                continue
            own = chances[codes.index(language)] if language in codes else chances[-1]
            # fastText averages over a line, so it is as sure of one word as of ten. Ten are better evidence.
            evidence = math.log(chances[0] / own) * math.sqrt(min(len(words), 100) / USUAL_LETTERS)
            yield codes[0] if evidence > self._odds and chances[0] > 0.5 else None


def _words_cut_short(path: Path) -> bool:
    """fastText would read a word that has no end until memory runs out."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # The header gives the number of words at byte 64. Each ends in a zero, its count and its kind.
        words = rb"(?s).{92}(?:[^\0]*+\0.{9}){%d}+" % int.from_bytes(data[64:67], "little")
        return data[:4] == _MAGIC and not re.match(words, data)


def train(samples: dict[str, pl.Series], job: Job) -> None:
    """Writes a model into the job's folder, if there are two languages to tell apart."""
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
    (job.scratch / "lines.txt").write_text("".join(lines), encoding="utf-8")
    fasttext_child.train(
        job, job.scratch / "lines.txt", job.out / FILE, {"model": "supervised", "loss": "softmax", **SETTINGS}
    )


def _excerpt(line: str, chance: random.Random) -> str:
    """A few words of a line. Short lines make the model learn every word, and keep length from telling a language."""
    words = line.split()
    start = int(chance.random() * max(len(words) - 4, 1))
    return " ".join(words[start : start + 5])
