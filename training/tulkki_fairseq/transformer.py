"""The Transformer (Vaswani et al. 2017), pre-norm and without biases, on packed batches.

CTranslate2 decodes it, so it holds nothing that CTranslate2 cannot express.
"""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn
from torch.nn import functional

from tulkki_fairseq.layers import Dropout, compute_dtype, shared_embedding
from tulkki_fairseq.packing import Arranged, Layout, Numbers, Steps, pack

POSITIONS = 1024


@dataclass
class TransformerConfig(FairseqDataclass):
    width: int = 256
    feed_forward: int = 1024
    heads: int = 4
    encoder_layers: int = 3
    decoder_layers: int = 3
    dropout: float = 0.1


def norm(x: Tensor) -> Tensor:
    # A gain and a bias here would only repeat what the next matrix can learn.
    return functional.layer_norm(x, x.shape[-1:]).to(x.dtype)


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(width, width, bias=False) for _ in range(4))

    def forward(self, x: Tensor, at: Layout, memory: Tensor, memory_at: Layout, mask: Tensor) -> Tensor:
        """softmax(QKᵀ / √d) V, from x [tokens, width] over memory [its tokens, width]"""
        query = at.to_rows(self.query(x))
        key, value = memory_at.to_rows(self.key(memory)), memory_at.to_rows(self.value(memory))
        # On short rows, plain products beat the fused kernel: on a CPU by several times.
        mixed = torch.baddbmm(mask, query, key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1, mask.dtype) @ value
        return self.out(at.to_flat(mixed))  # type: ignore[no-any-return]


class Layer(nn.Module):
    def __init__(self, cfg: TransformerConfig, decoder: bool) -> None:
        super().__init__()
        self.attention = Attention(cfg.width)
        self.cross_attention = Attention(cfg.width) if decoder else None
        self.expand = nn.Linear(cfg.width, cfg.feed_forward, bias=False)
        self.contract = nn.Linear(cfg.feed_forward, cfg.width, bias=False)
        self.dropout = Dropout(cfg.dropout)

    def forward(self, x: Tensor, at: Layout, mask: Tensor, *source: Tensor | Layout) -> Tensor:
        normal = norm(x)
        x = x + self.dropout(self.attention(normal, at, normal, at, mask))
        if self.cross_attention:
            x = x + self.dropout(self.cross_attention(norm(x), at, *source))
        return x + self.dropout(self.contract(self.expand(norm(x)).relu_()))  # type: ignore[no-any-return]


@register_model("packed_transformer", dataclass=TransformerConfig)
class Transformer(BaseFairseqModel):
    pads, replayable = False, True
    positions: Tensor

    def __init__(self, cfg: TransformerConfig, pieces: int) -> None:
        super().__init__()
        self.heads = cfg.heads
        self.embedding = shared_embedding(pieces, cfg.width)
        self.encoder_layers = nn.ModuleList(Layer(cfg, decoder=False) for _ in range(cfg.encoder_layers))
        self.decoder_layers = nn.ModuleList(Layer(cfg, decoder=True) for _ in range(cfg.decoder_layers))
        self.output_norm = nn.LayerNorm(cfg.width)
        self.dropout = Dropout(cfg.dropout)
        angles = torch.arange(POSITIONS)[:, None] * 1e4 ** -torch.linspace(0, 1, cfg.width // 2)
        self.register_buffer("positions", torch.cat([angles.sin(), angles.cos()], dim=1), persistent=False)

    @classmethod
    def build_model(cls, cfg: TransformerConfig, task: Any) -> Transformer:
        return cls(cfg, len(task.dictionary))

    def embed(self, at: Layout) -> Tensor:
        places = self.positions.index_select(0, at.positions)
        x = places.add(self.embedding(at.tokens), alpha=self.embedding.embedding_dim**0.5)
        return self.dropout(x.to(compute_dtype(x)))  # type: ignore[no-any-return]

    def arrange(self, source: Numbers, previous: Numbers, steps: Steps) -> Arranged:
        return pack(source, previous, steps, self.heads)

    def forward(self, **layouts: dict[str, Tensor]) -> Tensor:
        """What the output layer reads: [tokens, width]"""
        source, target = Layout(**layouts["source"]), Layout(**layouts["target"])
        x, y = self.embed(source), self.embed(target)
        mask = source.mask(source, x.dtype)
        for layer in self.encoder_layers:
            x = layer(x, source, mask)
        memory = norm(x), source, target.mask(source, y.dtype)
        mask = target.mask(target, y.dtype, causal=True)
        for layer in self.decoder_layers:
            y = layer(y, target, mask, *memory)
        return self.output_norm(y.float())  # type: ignore[no-any-return]
