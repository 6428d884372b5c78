"""BLEU, chrF++ and TER, from sacreBLEU's own classes, as statistics for each sentence that any subset can sum."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import numpy as np
import regex
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU

from tulkki.corpus.spelling import Rules, unify
from tulkki.corpus.text import UNSPACED
from tulkki.leaderboard import bootstrap
from tulkki.leaderboard.bootstrap import Floats
from tulkki.leaderboard.chrf import FastCHRF
from tulkki.leaderboard.events import Totals
from tulkki.leaderboard.ter import FastTER
from tulkki.leaderboard.texts import spelling_id

Statistics = dict[str, Floats]  # for each metric: (sentences, its counts)

NOT_EUROPEAN = r"[^\P{L}\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}]"


def chrf(outputs: list[str], references: list[str], rules: Rules) -> float:
    """chrF++, with both sides in one spelling."""
    if len(outputs) != len(references):
        raise ValueError(f"{len(outputs)} outputs for {len(references)} references")
    if not outputs:
        return 0.0
    return float(FastCHRF(word_order=2).corpus_score(unify(outputs, rules), [unify(references, rules)]).score)


def tokeniser(language: str, references: list[str]) -> str:
    """13a is what most papers use, but it knows only ASCII punctuation, and leaves a danda on its word."""
    if language == "zh":
        return "zh"
    text = "".join(references[:: len(references) // 200 + 1])
    enough = len(regex.findall(r"\p{L}", text)) / 5
    if len(regex.findall(f"[{UNSPACED}]", text)) > enough:
        return "char"
    return "intl" if len(regex.findall(NOT_EUROPEAN, text)) > enough else "13a"


def streams(references: Iterable[list[str]]) -> list[Any]:
    """From each sentence's references to sacreBLEU's layout: a list for each translator, with None for gaps."""
    return list(zip_longest(*references))


class Scorer:
    """Scores outputs against one test set, whose references are prepared once."""

    def __init__(self, references: list[list[str]], language: str, rules: Rules) -> None:
        self.rules = rules
        own_rules = rules.replace or rules.transliterate
        self.spelling = "NFC" + (f", and Tulkki's rules for {language} ({spelling_id(rules)})" if own_rules else "")
        self.written = references
        flat = iter(unify([text for each in references for text in each], rules))
        self.references = [[next(flat) for _ in each] for each in references]
        self.tokeniser = tokeniser(language, [each[0] for each in references])
        self.metrics = self._metrics(self.references)
        self.signatures = {name: metric.get_signature() for name, metric in self.metrics.items()}
        for signature in self.signatures.values():
            signature.update("bs", bootstrap.SAMPLES)
            signature.update("seed", bootstrap.SEED)

    def _metrics(self, references: list[list[str]]) -> dict[str, Metric]:
        prepared = streams(references)
        return {
            "bleu": BLEU(tokenize=self.tokeniser, force=True, references=prepared),
            "chrf": FastCHRF(word_order=2, references=prepared),
            "ter": FastTER(references=prepared),
        }

    def statistics(self, outputs: list[str]) -> tuple[Statistics, Statistics]:
        """With spelling unified, and with spelling as written."""
        texts = unify(outputs, self.rules)
        found = _statistics(self.metrics, texts)
        plain = {name: counts.copy() for name, counts in found.items()}
        # Only the sentences that unifying changed are scored twice.
        pairs = zip(outputs, texts, self.written, self.references, strict=True)
        if changed := [row for row, (a, b, c, d) in enumerate(pairs) if a != b or c != d]:
            metrics = self._metrics([self.written[row] for row in changed])
            for name, counts in _statistics(metrics, [outputs[row] for row in changed]).items():
                plain[name][changed] = counts
        return found, plain

    def scores(self, name: str, sums: Floats) -> Floats:
        """One metric's score for each row of summed statistics."""
        return np.array([self.metrics[name]._compute_score_from_stats(row).score for row in sums.tolist()])

    def totals(self, statistics: Statistics, rows: Any = slice(None)) -> Totals:
        sums = {name: counts[rows].sum(axis=0, keepdims=True) for name, counts in statistics.items()}
        # A perfect BLEU comes out a rounding error above 100.
        return Totals(**{name: round(self.scores(name, row)[0], 10) for name, row in sums.items()})


def _statistics(metrics: dict[str, Metric], outputs: list[str]) -> Statistics:
    return {name: np.array(each._extract_corpus_statistics(outputs, None), float) for name, each in metrics.items()}
