"""Embeddings that start from fastText's skip-gram vectors (Bojanowski et al. 2017), learned from the training text."""

import json
from itertools import islice
from pathlib import Path

import fasttext
import numpy as np

from tulkki.corpus import fasttext_child
from tulkki.store import Job

VERSION = 2
TOKENS, MOST_EPOCHS = 2_000_000, 30  # it reads about so many tokens, from a large corpus or a small one
MOST_SENTENCES = 100_000


def write(job: Job, data: Path, width: int) -> None:
    """One vector for each piece of a dataset, and zeros for a piece that its text lacks."""
    pieces, tokens = np.array(json.loads((data / "pieces.json").read_bytes())), 0
    with np.load(data / "train.npz") as train, (text := job.scratch / "pieces.txt").open("w", encoding="utf-8") as file:
        for side in ("source", "target"):
            lengths = train[f"{side}_lengths"]
            for ids in islice(
                np.split(train[side], lengths.cumsum()[:-1]), 0, None, len(lengths) // MOST_SENTENCES + 1
            ):
                print(*pieces[ids[:-1]], file=file)
                tokens += len(ids)
    options = {"dim": width, "epoch": min(MOST_EPOCHS, TOKENS // tokens + 1), "minCount": 1, "bucket": 50_000}
    fasttext_child.train(job, text, trained := job.scratch / "vectors.bin", {"model": "skipgram", **options})
    model = fasttext.load_model(str(trained))
    known = np.isin(pieces, model.words)
    vectors = np.stack([model.get_word_vector(piece) for piece in pieces.tolist()])
    # They all lean one way, which would make every piece look alike to the output layer.
    np.save(job.out / "vectors.npy", (vectors - vectors[known].mean(0)) * known[:, None])
