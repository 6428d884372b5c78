"""Beam search with fairseq's generator, for the architectures that CTranslate2 cannot run.

Reads one request a line on stdin, as JSON, and answers each on stdout.
"""

import json
import sys
from pathlib import Path

import torch
from fairseq.sequence_generator import SequenceGenerator
from torch.nn.utils.rnn import pad_sequence

from tulkki_fairseq import weights
from tulkki_fairseq.hardware import ThreadBudget
from tulkki_fairseq.packing import EOS, PAD


def main(folder: Path) -> None:
    model, pieces = weights.restore(folder)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device).eval()
    threads = ThreadBudget()
    for request in map(json.loads, sys.stdin):
        threads.adjust()
        generator = SequenceGenerator(
            [model], pieces, request["beam"], max_len_b=request["longest"], unk_penalty=torch.inf
        )
        sources = [torch.tensor([*map(pieces.index, source), EOS]) for source in request["sources"]]
        inputs = {
            "src_tokens": pad_sequence(sources, batch_first=True, padding_value=PAD).to(device),
            "src_lengths": torch.tensor([len(source) for source in sources]),
        }
        answers = [
            (
                [pieces[token] for token in best["tokens"][:-1].tolist()],
                best["attention"].T[:-1].tolist() if request["attention"] else [],
            )
            for best, *_ in generator.generate([model], {"net_input": inputs})
        ]
        print(json.dumps(answers), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
