import json
import os
import sys
import warnings

import polars as pl
import pytest

from tulkki.languages import Direction
from tulkki.models import dataset, fairseq
from tulkki.models.text import Text

os.environ.update(fairseq.environment())
sys.path += os.environ.get("PYTHONPATH", "").split(os.pathsep)

SHAPES = {
    "packed_transformer": {"width": 64, "feed_forward": 128, "heads": 2, "encoder_layers": 2, "decoder_layers": 2},
    "attention_rnn": {"width": 64},
    "convs2s": {"width": 64},
}


@pytest.fixture(scope="session")
def data(tmp_path_factory, toy_pairs):
    folder, pairs = tmp_path_factory.mktemp("data"), toy_pairs(1040)
    table = pl.DataFrame(pairs, schema=["en", "qaa"], orient="row").with_columns(weight=1.0, tags=pl.lit(""))
    dataset.write(folder, [Text(Direction("en", "qaa"), table[40:], table[:40])], 400)
    return folder


@pytest.fixture(scope="session")
def job(data, tmp_path_factory):
    """The orders for a small training run, in a new folder."""

    def make(arch="packed_transformer", updates=20, parent=None, data=data, **options):
        out = tmp_path_factory.mktemp("model")
        (out / "pieces.json").write_bytes((data / "pieces.json").read_bytes())
        given = {"arch": arch, "optimizer": "shampoo", "lr": 0.006, "clip_norm": 1.0, "max_tokens": 256, "dropout": 0.1}
        (out / "model.json").write_text(json.dumps({"fairseq": given | SHAPES[arch] | options}))
        places = {"out": out, "scratch": out, "locks": out, "data": data, "parent": parent}
        budget = {"updates": updates, "seconds": None, "stop_early": False, "seed": 1, "freeze": []}
        return {name: place and str(place) for name, place in places.items()} | budget

    return make


@pytest.fixture(scope="session")
def training():
    """A run in this process, ready to start."""

    def make(orders, precision="float32"):
        from tulkki_fairseq.train import Training, settings

        with warnings.catch_warnings(action="ignore"):
            return Training(settings(orders, precision, processes=1), orders)

    return make
