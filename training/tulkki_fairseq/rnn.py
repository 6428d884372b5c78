"""A recurrent encoder and decoder with additive attention (Bahdanau, Cho and Bengio 2015, appendix A)."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder, register_model
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from tulkki_fairseq.layers import Dropout, compute_dtype, shared_embedding
from tulkki_fairseq.packing import PAD, pad


@dataclass
class RnnConfig(FairseqDataclass):
    width: int = 256
    dropout: float = 0.2


class AdditiveAttention(nn.Module):
    """eⱼ = vᵀ tanh(W s + U hⱼ),  α = softmax(e),  c = Σ αⱼ hⱼ"""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.W, self.U, self.v = nn.Linear(width, width), nn.Linear(2 * width, width), nn.Linear(width, 1, bias=False)

    def forward(self, s: Tensor, h: Tensor, keys: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        """s [batch, width]; h [batch, source, 2 × width]; keys are U h, which no step changes."""
        scores = self.v((self.W(s)[:, None] + keys).tanh()).squeeze(-1)
        weights = scores.masked_fill(padding, -torch.inf).softmax(-1)
        return (weights[:, None] @ h).squeeze(1), weights


class Encoder(FairseqEncoder):
    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: nn.Module) -> None:
        super().__init__(dictionary)
        self.embed = embed
        self.gru = nn.GRU(cfg.width, cfg.width, batch_first=True, bidirectional=True)
        self.dropout = Dropout(cfg.dropout)

    def forward(self, src_tokens: Tensor) -> dict[str, Tensor]:
        src_lengths = (src_tokens != PAD).sum(1)
        x = pack_padded_sequence(self.embed(src_tokens), src_lengths.cpu(), batch_first=True, enforce_sorted=False)
        h = pad_packed_sequence(self.gru(x)[0], batch_first=True, total_length=src_tokens.shape[1])[0].contiguous()
        return {"h": self.dropout(h.to(compute_dtype(h))), "padding": src_tokens == PAD}

    def reorder_encoder_out(self, encoder_out: dict[str, Tensor], new_order: Tensor) -> dict[str, Tensor]:
        return {name: value[new_order] for name, value in encoder_out.items()}


class Decoder(FairseqIncrementalDecoder):
    def __init__(self, cfg: RnnConfig, dictionary: Any, embed: "Embed") -> None:
        super().__init__(dictionary)
        self.embed = embed
        self.start = nn.Linear(cfg.width, cfg.width)
        self.attention = AdditiveAttention(cfg.width)
        self.cell = nn.GRUCell(3 * cfg.width, cfg.width)
        self.readout = nn.Linear(4 * cfg.width, 2 * cfg.width)
        self.norm = nn.LayerNorm(cfg.width)
        self.dropout = Dropout(cfg.dropout)

    def extract_features(
        self, prev_output_tokens: Tensor, encoder_out: dict[str, Tensor], state: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Features [batch, target, width] and attention [batch, target, source]. `state` carries on between calls."""
        h, padding = encoder_out["h"], encoder_out["padding"]
        if not state:
            # The backward half of the first annotation has read the whole sentence.
            state.update(s=self.start(h[:, 0].chunk(2, dim=-1)[1]).tanh(), keys=self.attention.U(h))
        steps = []
        for y in self.embed(prev_output_tokens).unbind(1):
            c, weights = self.attention(state["s"], h, state["keys"], padding)
            inputs = torch.cat([y, c], dim=-1)
            state["s"] = self.cell(inputs, state["s"])
            steps.append((state["s"], inputs, weights))
        s, inputs, weights = (torch.stack(each, dim=1) for each in zip(*steps, strict=True))
        maxout = torch.maximum(*self.readout(torch.cat([self.dropout(s), inputs], dim=-1)).chunk(2, dim=-1))
        return self.dropout(self.norm(maxout.float())), weights

    def forward(self, prev_output_tokens: Tensor, encoder_out: dict[str, Tensor], incremental_state: Any) -> Any:
        """One step of fairseq's search."""
        features, weights = self.extract_features(prev_output_tokens[:, -1:], encoder_out, incremental_state)
        return features @ self.embed.table.weight.T, weights

    def reorder_incremental_state(self, incremental_state: dict[str, Tensor], new_order: Tensor) -> None:
        incremental_state.update({name: value[new_order] for name, value in incremental_state.items()})


class Embed(nn.Module):
    def __init__(self, cfg: RnnConfig, pieces: int) -> None:
        super().__init__()
        self.table = shared_embedding(pieces, cfg.width)
        self.dropout = Dropout(cfg.dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.table(tokens) * self.table.embedding_dim**0.5
        return self.dropout(x.to(compute_dtype(x)))  # type: ignore[no-any-return]


@register_model("attention_rnn", dataclass=RnnConfig)
class Rnn(FairseqEncoderDecoderModel):
    pads, replayable = True, False
    arrange = staticmethod(pad)

    @classmethod
    def build_model(cls, cfg: RnnConfig, task: Any) -> "Rnn":
        embed = Embed(cfg, len(task.dictionary))
        return cls(Encoder(cfg, task.dictionary, embed), Decoder(cfg, task.dictionary, embed))

    @property
    def embedding(self) -> nn.Embedding:
        return self.encoder.embed.table  # type: ignore[no-any-return]

    def forward(self, src_tokens: Tensor, prev_output_tokens: Tensor) -> Tensor:
        """What the output layer reads: [batch × target, width]"""
        encoded = self.encoder(src_tokens)
        return self.decoder.extract_features(prev_output_tokens, encoded, {})[0].flatten(0, 1)  # type: ignore[no-any-return]
