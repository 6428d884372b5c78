"""The encoder. It never asks how long a sentence is in Python, so that a GPU can record its pass."""

from typing import Any

import torch
from torch import Tensor, nn

from tulkki_fairseq.incremental import SearchEncoder, State
from tulkki_fairseq.layers import Dropout
from tulkki_fairseq.packing import PAD
from tulkki_fairseq.rnn import cells
from tulkki_fairseq.rnn.config import RnnConfig


def _rows(x: Tensor, index: Tensor) -> Tensor:
    """From x [batch, source, width], the tokens whose places in the whole batch are in `index`."""
    return x.flatten(0, 1).index_select(0, index.flatten()).view(*index.shape, -1)


class Encoder(SearchEncoder):
    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: nn.Module) -> None:
        super().__init__(dictionary)
        self.embed, self.reverse, self.residual = embed, cfg.reverse_source, cfg.residual
        inputs = [
            cfg.width * (2 if 0 < depth <= cfg.bidirectional_layers else 1) for depth in range(cfg.encoder_layers)
        ]
        self.forwards = nn.ModuleList(cells.layer(cfg, each) for each in inputs)
        self.backwards = nn.ModuleList(cells.layer(cfg, each) for each in inputs[: cfg.bidirectional_layers])
        self.dropout = Dropout(cfg.dropout)

    def forward(self, src_tokens: Tensor) -> State:
        """h [batch, source, annotation], in the source's own order; its padding; and the summary.

        The summary [batch, layers × width] is each layer's output once it has read the whole sentence.
        """
        padding = src_tokens == PAD
        places = torch.arange(padding.numel(), device=padding.device).view_as(padding)
        first = places[:, :1]
        last = first + (~padding).sum(1, keepdim=True) - 1
        # Each sentence is turned within its own length, so padding stays behind it, where it affects nothing.
        turned = torch.where(padding, places, first + last - places)

        x, summary = self.embed(src_tokens), []
        x = _rows(x, turned) if self.reverse else x
        for depth, layer in enumerate(self.forwards):
            h = final = layer(x)[0].to(x.dtype)
            if depth < len(self.backwards):
                final = self.backwards[depth](_rows(x, turned))[0].to(x.dtype)
                h = torch.cat([h, _rows(final, turned)], dim=-1)
            summary.append(_rows(final, last[:, 0]))
            x = x + self.dropout(h) if self.residual and depth and h.shape == x.shape else self.dropout(h)
        h = _rows(x, turned) if self.reverse else x.contiguous()
        return {"h": h, "padding": padding, "summary": self.dropout(torch.cat(summary, dim=-1))}
