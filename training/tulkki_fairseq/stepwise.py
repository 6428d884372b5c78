"""The packed Transformer's own weights, run a token at a time with cached keys and values, for ensembles."""

from typing import Any

import torch
from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor

from tulkki_fairseq.incremental import SearchDecoder, SearchEncoder, State
from tulkki_fairseq.packing import PAD
from tulkki_fairseq.transformer import POSITIONS, Transformer, norm


def stepwise(model: Transformer, dictionary: Any) -> Any:
    return FairseqEncoderDecoderModel(_Encoder(model, dictionary), _Decoder(model, dictionary))


def _embed(model: Transformer, tokens: Tensor, start: int = 0) -> Tensor:
    positions = model.positions[start : start + tokens.shape[1]]
    return positions.add(model.embedding(tokens), alpha=model.embedding.embedding_dim**0.5)


def _memory(attention: Any, x: Tensor, heads: int) -> Tensor:
    """The keys and the values of x [batch, length, width], as [batch, 2, heads, length, width ÷ heads]"""
    both = [part(x).unflatten(-1, (heads, -1)).transpose(1, 2) for part in (attention.key, attention.value)]
    return torch.stack(both, dim=1)


def _attend(attention: Any, x: Tensor, memory: Tensor, padding: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """softmax(QKᵀ / √d) V [batch, length, width], and the weights [batch, heads, length, memory's length]"""
    key, value = memory.unbind(1)
    query = attention.query(x).unflatten(-1, (key.shape[1], -1)).transpose(1, 2)
    scores = query @ key.mT * query.shape[-1] ** -0.5
    weights = (scores if padding is None else scores.masked_fill(padding[:, None, None], -torch.inf)).softmax(-1)
    return attention.out((weights @ value).transpose(1, 2).flatten(2)), weights


def _feed_forward(layer: Any, x: Tensor) -> Tensor:
    return layer.contract(layer.expand(norm(x)).relu_())  # type: ignore[no-any-return]


class _Encoder(SearchEncoder):
    def __init__(self, model: Transformer, dictionary: Any) -> None:
        super().__init__(dictionary)
        self.model = model

    def forward(self, src_tokens: Tensor) -> State:
        x, padding, heads = _embed(self.model, src_tokens), src_tokens == PAD, self.model.heads
        for layer in self.model.encoder_layers:
            normal = norm(x)
            x = x + _attend(layer.attention, normal, _memory(layer.attention, normal, heads), padding)[0]
            x = x + _feed_forward(layer, x)
        memories = (_memory(layer.cross_attention, norm(x), heads) for layer in self.model.decoder_layers)
        return {"padding": padding} | {str(depth): memory for depth, memory in enumerate(memories)}


class _Decoder(SearchDecoder):
    def __init__(self, model: Transformer, dictionary: Any) -> None:
        super().__init__(dictionary)
        self.model = model

    def max_positions(self) -> int:
        return POSITIONS

    def step(self, tokens: Tensor, source: State, state: State) -> tuple[Tensor, Tensor]:
        y = _embed(self.model, tokens[:, -1:], start=tokens.shape[1] - 1)
        for depth, layer in enumerate(self.model.decoder_layers):
            name, normal = str(depth), norm(y)
            new = _memory(layer.attention, normal, self.model.heads)
            state[name] = torch.cat([state[name], new], dim=3) if name in state else new
            y = y + _attend(layer.attention, normal, state[name])[0]
            context, weights = _attend(layer.cross_attention, norm(y), source[name], source["padding"])
            y = y + context
            y = y + _feed_forward(layer, y)
        return self.model.output_norm(y) @ self.model.embedding.weight.T, weights.mean(1)
