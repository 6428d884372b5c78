"""Writes a trained Transformer as a CTranslate2 model."""

from pathlib import Path
from typing import Any

import torch
from ctranslate2.specs import TransformerSpec

from tulkki_fairseq.transformer import Transformer


def convert(model: Transformer, pieces: list[str], folder: Path, quantization: str | None = "int8") -> None:
    spec = TransformerSpec.from_config(
        (len(model.encoder_layers), len(model.decoder_layers)), model.heads, alignment_layer=-1, alignment_heads=0
    )
    width = model.embedding.embedding_dim

    def matrix(part: Any, *layers: Any) -> None:
        part.weight = torch.cat([layer.weight for layer in layers]).detach().numpy()

    def norm(part: Any, gain: torch.Tensor | None = None, bias: torch.Tensor | None = None) -> None:
        part.gamma = (torch.ones(width) if gain is None else gain.detach()).numpy()
        part.beta = (torch.zeros(width) if bias is None else bias.detach()).numpy()

    def attention(part: Any, *groups: tuple[Any, ...]) -> None:
        norm(part.layer_norm)
        for linear, layers in zip(part.linear, groups, strict=True):
            matrix(linear, *layers)

    for part in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        matrix(part, model.embedding)
    norm(spec.encoder.layer_norm)
    norm(spec.decoder.layer_norm, model.output_norm.weight, model.output_norm.bias)
    stacks: list[tuple[Any, Any]] = [(spec.encoder, model.encoder_layers), (spec.decoder, model.decoder_layers)]
    for stack, layers in stacks:
        stack.position_encodings.encodings = model.positions.numpy()
        for part, layer in zip(stack.layer, layers, strict=True):
            own, cross = layer.attention, layer.cross_attention
            attention(part.self_attention, (own.query, own.key, own.value), (own.out,))
            if cross:
                attention(part.attention, (cross.query,), (cross.key, cross.value), (cross.out,))
            norm(part.ffn.layer_norm)
            matrix(part.ffn.linear_0, layer.expand)
            matrix(part.ffn.linear_1, layer.contract)

    spec.config.decoder_start_token = "</s>"
    spec.config.add_source_eos = True
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.optimize(quantization)
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))
