"""The three orders in which a decoder can read and attend. attention.py explains the notation."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tulkki_fairseq.incremental import SearchDecoder, State
from tulkki_fairseq.layers import Dropout
from tulkki_fairseq.rnn import cells
from tulkki_fairseq.rnn.attention import ATTENTIONS
from tulkki_fairseq.rnn.config import RnnConfig, annotation_width, chosen, summary_width

# The outputs [batch, target, width], and each step's α.
Decoded = tuple[Tensor, Sequence[Tensor | None]]


class Decoder(SearchDecoder):
    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: Any) -> None:
        super().__init__(dictionary)
        self.cfg, self.embed = cfg, embed
        self.attention: Any = None
        self.start = nn.Linear(summary_width(cfg), cfg.decoder_layers * cfg.width)
        self.norm = nn.LayerNorm(cfg.width)
        self.dropout = Dropout(cfg.dropout)

    def decode(self, y: Tensor, source: State, state: State) -> Decoded:
        """y [batch, target, width]"""
        raise NotImplementedError

    def features(self, tokens: Tensor, source: State, state: State) -> Decoded:
        """A whole pass and one step of a search are the same call: `state` is empty at first, and carries on."""
        if not state:
            self.begin(source, state)
        outputs, alphas = self.decode(self.embed(tokens), source, state)
        return self.dropout(self.norm(outputs.float())), alphas

    def begin(self, source: State, state: State) -> None:
        """s₀ = tanh(W summary) for each layer"""
        for depth, start in enumerate(self.start(source["summary"]).chunk(self.cfg.decoder_layers, dim=-1)):
            state[f"h{depth}"] = start.tanh().contiguous()
            if self.cfg.cell == "lstm":
                state[f"c{depth}"] = start.contiguous()
        if self.attention:
            self.attention.prepare(source, state)

    def onward(self, x: Tensor, output: Tensor, depth: int) -> Tensor:
        """What a layer passes up, given its input and its output."""
        return x + self.dropout(output) if self.cfg.residual and depth else self.dropout(output)  # type: ignore[no-any-return]

    def step(self, tokens: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None]:
        features, (alpha,) = self.features(tokens[:, -1:], source, state)
        return features @ self.embed.table.weight.T, None if alpha is None else alpha[:, None]


class Sutskever(Decoder):
    """No attention: the source only sets the first state (Sutskever, Vinyals and Le 2014)."""

    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: Any) -> None:
        super().__init__(cfg, dictionary, embed)
        self.layers = nn.ModuleList(cells.layer(cfg, cfg.width) for _ in range(cfg.decoder_layers))
        # The output layer is the embedding table, so the state needs a map into its space.
        self.readout = nn.Linear(cfg.width, cfg.width)

    def decode(self, y: Tensor, source: State, state: State) -> Decoded:
        for depth, layer in enumerate(self.layers):
            y = self.onward(y, cells.run(layer, y, state, depth), depth)
        return self.readout(y), [None] * y.shape[1]


class Bahdanau(Decoder):
    """Attends, then reads: cᵢ = attention(sᵢ₋₁),  sᵢ = cell(sᵢ₋₁, [yᵢ₋₁; cᵢ]),  output = maxout(sᵢ, yᵢ₋₁, cᵢ)

    In a stack, the lowest layer attends, step by step, and each layer above reads cᵢ too (Wu et al. 2016).
    """

    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: Any) -> None:
        super().__init__(cfg, dictionary, embed)
        width, annotation = cfg.width, annotation_width(cfg)
        self.attention = chosen(cfg, "attention", ATTENTIONS)(cfg)
        self.cell = (
            cells.ContextGateCell(width, annotation) if cfg.context_gate else cells.cell(cfg, width + annotation)
        )
        self.layers = nn.ModuleList(cells.layer(cfg, width + annotation) for _ in range(cfg.decoder_layers - 1))
        shapes = {"maxout": (2 * width + annotation, 2 * width), "state": (width, width)}
        self.readout = nn.Linear(*chosen(cfg, "readout", shapes))

    def decode(self, y: Tensor, source: State, state: State) -> Decoded:
        steps = []
        for last in y.unbind(1):
            c, alpha = self.attention(state["h0"], last, source, state)
            steps.append((cells.advance(self.cell, torch.cat([last, c], dim=-1), state, 0), c, alpha))
        states, contexts, alphas = zip(*steps, strict=True)
        s, c = self.dropout(torch.stack(states, dim=1)), torch.stack(contexts, dim=1)
        for depth, layer in enumerate(self.layers, 1):
            s = self.onward(s, cells.run(layer, torch.cat([s, c], dim=-1), state, depth), depth)
        if self.cfg.readout == "state":
            return self.readout(s), alphas
        return torch.maximum(*self.readout(torch.cat([s, y, c], dim=-1)).chunk(2, dim=-1)), alphas


class Luong(Decoder):
    """Reads, then attends from the top layer: sₜ = cells(sₜ₋₁, yₜ₋₁),  cₜ = attention(sₜ),  s̃ₜ = tanh(W [cₜ; sₜ])

    With input feeding, the lowest layer reads [yₜ₋₁; s̃ₜ₋₁] (Luong, Pham and Manning 2015).
    """

    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: Any) -> None:
        super().__init__(cfg, dictionary, embed)
        self.attention = chosen(cfg, "attention", ATTENTIONS)(cfg)
        make, first = (cells.cell, 2 * cfg.width) if cfg.input_feeding else (cells.layer, cfg.width)
        self.layers = nn.ModuleList(make(cfg, cfg.width if depth else first) for depth in range(cfg.decoder_layers))
        self.readout = nn.Linear(annotation_width(cfg) + cfg.width, cfg.width, bias=False)

    def begin(self, source: State, state: State) -> None:
        super().begin(source, state)
        state["fed"] = torch.zeros_like(state["h0"])

    def decode(self, y: Tensor, source: State, state: State) -> Decoded:
        # Without input feeding no layer waits for attention, so each takes all steps at once.
        tops = None if self.cfg.input_feeding else self.climb(cells.run, y, state).unbind(1)
        outputs, alphas = [], []
        for t, last in enumerate(y.unbind(1)):
            s = tops[t] if tops else self.climb(cells.advance, torch.cat([last, state["fed"]], dim=-1), state)
            c, alpha = self.attention(s, last, source, state)
            state["fed"] = self.readout(torch.cat([c, s], dim=-1)).tanh()
            outputs.append(state["fed"])
            alphas.append(alpha)
        return torch.stack(outputs, dim=1), alphas

    def climb(self, through: Any, x: Tensor, state: State) -> Tensor:
        for depth, layer in enumerate(self.layers):
            x = self.onward(x, through(layer, x, state, depth), depth)
        return x


DECODERS: dict[str, type[Decoder]] = {"bahdanau": Bahdanau, "luong": Luong, "sutskever": Sutskever}
