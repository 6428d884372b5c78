"""`python -m tulkki_fairseq.decode FOLDER...`: beam search with fairseq's generator, for what CTranslate2 cannot run.

Several models with the same pieces are an ensemble. Reads one request a line on stdin, as JSON, and answers each on
stdout.
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tulkki_fairseq import hardware, weights
from tulkki_fairseq.packing import EOS, PAD
from tulkki_fairseq.stepwise import stepwise
from tulkki_fairseq.transformer import Transformer


class Hypothesis(NamedTuple):
    pieces: list[str]
    log_probability: float  # of the pieces and EOS, summed
    attention: list[list[float]]  # for each piece, over the source's pieces and EOS


class Search:
    def __init__(self, folders: list[Path]) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.models = []
        for folder in folders:
            model, self.pieces = weights.restore(folder)
            model = stepwise(model, self.pieces) if isinstance(model, Transformer) else model
            self.models.append(model.to(self.device).eval())

    @torch.inference_mode()
    def __call__(
        self, sources: list[list[str]], longest: int, beam: int, best: int, attention: bool, unknown: bool
    ) -> list[list[Hypothesis]]:
        """For each source, its best hypotheses in order of their mean log-probability a token."""
        penalty = 0 if unknown else torch.inf
        generator = SequenceGenerator(self.models, self.pieces, beam, max_len_b=longest, unk_penalty=penalty)
        rows = [torch.tensor([*map(self.pieces.index, source), EOS]) for source in sources]
        tokens = pad_sequence(rows, batch_first=True, padding_value=PAD).to(self.device)
        found = generator.generate(self.models, {"net_input": {"src_tokens": tokens}})
        return [
            [self._hypothesis(each, len(row), attention) for each in hypotheses[:best]]
            for row, hypotheses in zip(rows, found, strict=True)
        ]

    def _hypothesis(self, found: dict[str, Tensor], source_length: int, attention: bool) -> Hypothesis:
        tokens = found["tokens"].tolist()
        rows: Any = []
        if attention and found["attention"].numel():
            # Rows fall short of 1 under a Gaussian window, and in an ensemble with a model that does not attend.
            rows = torch.nn.functional.normalize(found["attention"][:source_length, :-1].T, p=1).tolist()
        return Hypothesis([self.pieces[token] for token in tokens[:-1]], float(found["score"]) * len(tokens), rows)


def main(folders: list[Path]) -> None:
    hardware.tune_float32()
    search, threads = Search(folders), hardware.ThreadBudget()
    for request in map(json.loads, sys.stdin):
        threads.adjust()
        print(json.dumps(search(**request)), flush=True)


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
