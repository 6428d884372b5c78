"""Chooses among a search's best translations, with GNMT's penalties (Wu et al. 2016, eq. 14) and a language model.

score = (log P(y|x) + γ log P_LM(y)) / ((5 + |y|) / 6)^α + β Σᵢ log min(Σⱼ attentionᵢⱼ, 1)
"""

import json
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tulkki.models import ngrams
from tulkki.models.search import Found
from tulkki.models.vocabulary import EOS, Vocabulary, numbers

MOST_SENTENCES = 500_000  # for the language model
# α, β and γ. Of equals the first wins, which is the plainest.
GRID = list(product((1, 0.6, 0, 1.5, 2, 3), (0, 0.05, 0.1, 0.2, 0.4), (0, 0.05, 0.1, 0.2, 0.4)))
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Reranker:
    vocabulary: Vocabulary
    language_model: dict[str, Any]
    weights: tuple[float, ...] = GRID[0]
    beam: int = 12

    @staticmethod
    def learn(vocabulary: Vocabulary, texts: list[str]) -> Reranker:
        sentences = numbers(vocabulary.target, texts[:: len(texts) // MOST_SENTENCES + 1])
        return Reranker(vocabulary, ngrams.train(sentences, len(vocabulary.target)))

    @staticmethod
    def load(folder: Path, vocabulary: Vocabulary) -> Reranker:
        with np.load(folder / "ngrams.npz") as file:
            return Reranker(vocabulary, dict(file), tuple(json.loads((folder / "weights.json").read_bytes()).values()))

    def save(self, folder: Path) -> None:
        np.savez(folder / "ngrams.npz", **self.language_model)
        named = zip(("length", "coverage", "language_model"), self.weights, strict=True)
        (folder / "weights.json").write_text(json.dumps(dict(named)))

    def features(self, candidates: list[Found]) -> Floats:
        """[candidates, 4]"""
        sentences = [[*self.vocabulary.target.piece_to_id(each.pieces), EOS] for each in candidates]
        # The floor keeps one piece that was never looked at from outweighing all else.
        coverage = [np.log(np.sum(each.attention or [[1]], axis=0).clip(0.01, 1)).sum() for each in candidates]
        own = [each.log_probability for each in candidates]
        fluency = ngrams.log_probabilities(self.language_model, sentences)
        return np.stack([own, fluency, list(map(len, sentences)), coverage], axis=1)

    def scores(self, features: Floats) -> Floats:
        (own, fluency, length, coverage), (alpha, beta, gamma) = np.moveaxis(features, -1, 0), self.weights
        return np.asarray((own + gamma * fluency) / ((5 + length) / 6) ** alpha + beta * coverage)

    def tuned(self, lists: list[list[Found]], references: list[str]) -> Reranker:
        """With the weights that give these lists the best BLEU."""
        from sacrebleu import BLEU

        bleu, features, statistics = BLEU(tokenize="intl", effective_order=True), [], []
        for candidates, reference in zip(lists, references, strict=True):
            full = (candidates * self.beam)[: self.beam]
            features.append(self.features(full))
            found = (bleu.sentence_score(self.vocabulary.join(each.pieces), [reference]) for each in full)
            statistics.append([[*each.counts, *each.totals, each.sys_len, each.ref_len] for each in found])
        table, counts = np.array(features), np.array(statistics)

        def quality(reranker: Reranker) -> float:
            sums = counts[np.arange(len(counts)), reranker.scores(table).argmax(1)].sum(0).tolist()
            return BLEU.compute_bleu(sums[:4], sums[4:8], sums[8], sums[9], "exp").score

        return max((replace(self, weights=weights) for weights in GRID), key=quality)
