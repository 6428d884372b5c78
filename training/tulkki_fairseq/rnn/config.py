"""The RNN's settings. The defaults are the model of Bahdanau, Cho and Bengio (2015), and stored models rely on them."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass


@dataclass
class RnnConfig(FairseqDataclass):
    width: int = 256
    dropout: float = 0.2
    cell: str = "gru"  # a key of cells.CELLS
    residual: bool = False  # each layer above the first adds its input, if that is as wide as its output
    encoder_layers: int = 1
    bidirectional_layers: int = 1  # so many of the encoder's lowest layers read in both directions
    reverse_source: bool = False
    decoder: str = "bahdanau"  # a key of decoders.DECODERS
    decoder_layers: int = 1
    attention: str = "global"  # a key of attention.ATTENTIONS
    score: str = "additive"  # a key of attention.SCORES
    window: int = 10  # local attention sees so many positions on each side
    input_feeding: bool = False  # for the luong decoder
    context_gate: bool = False  # for the bahdanau decoder
    readout: str = "maxout"  # for the bahdanau decoder; or state, which reads the top layer alone


def chosen[T](cfg: RnnConfig, setting: str, known: Mapping[str, T]) -> T:
    if (name := getattr(cfg, setting)) not in known:
        raise ValueError(f"{setting} is {name!r}, and must be one of {', '.join(known)}.")
    return known[name]


def annotation_width(cfg: RnnConfig) -> int:
    return cfg.width * (2 if cfg.bidirectional_layers >= cfg.encoder_layers else 1)


def summary_width(cfg: RnnConfig) -> int:
    return cfg.width * cfg.encoder_layers
