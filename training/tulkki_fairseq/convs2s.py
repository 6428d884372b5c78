"""fairseq's own convolutional encoder and decoder (Gehring et al. 2017), with our embeddings, dropout and loss."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from fairseq.models.fconv import FConvDecoder, FConvEncoder
from torch import Tensor, nn
from torch.nn.utils import parametrize

from tulkki_fairseq.layers import Dropout
from tulkki_fairseq.padded import Embed, PaddedModel


@dataclass
class ConvConfig(FairseqDataclass):
    width: int = 256
    encoder_layers: int = 4
    decoder_layers: int = 3
    kernel: int = 3
    dropout: float = 0.2


class _Matrix(nn.Module):
    """Keeps a convolution's weight [kernel, in, out] as a matrix [out, kernel × in], which is what Shampoo takes."""

    def __init__(self, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel

    def forward(self, matrix: Tensor) -> Tensor:
        return matrix.T.reshape(self.kernel, -1, len(matrix))

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight.flatten(0, 1).T.contiguous()


class Encoder(FConvEncoder):
    def forward(self, src_tokens: Tensor) -> Any:
        encoded = super().forward(src_tokens, src_lengths=None)
        keys, values = encoded["encoder_out"]
        # Unscaled, the scores soon grow so large that attention freezes.
        return encoded | {"encoder_out": (keys * keys.shape[-1] ** -0.5, values)}


class Decoder(FConvDecoder):
    def features(self, tokens: Tensor, encoder_out: Any, incremental_state: Any = None) -> Any:
        return super().forward(tokens, encoder_out, incremental_state)

    def forward(self, tokens: Tensor, encoder_out: Any, incremental_state: Any) -> tuple[Tensor, Tensor]:
        """One step of fairseq's search."""
        features, attention = self.features(tokens, encoder_out, incremental_state)
        return features @ self.embed_tokens.table.weight.T, attention


@register_model("convs2s", dataclass=ConvConfig)
class ConvS2S(PaddedModel):
    replayable = False  # fairseq's encoder asks in Python whether the batch has padding

    @classmethod
    def build_model(cls, cfg: ConvConfig, task: Any) -> ConvS2S:
        block, shared = [(cfg.width, cfg.kernel)], {"embed_dim": cfg.width, "dropout": cfg.dropout}
        encoder = Encoder(task.dictionary, convolutions=block * cfg.encoder_layers, **shared)
        decoder = Decoder(task.dictionary, convolutions=block * cfg.decoder_layers, out_embed_dim=cfg.width, **shared)
        encoder.num_attention_layers = cfg.decoder_layers
        embed = Embed(len(task.dictionary), cfg.width, dropout=0)
        for half in (encoder, decoder):
            half.embed_tokens, half.dropout_module = embed, Dropout(cfg.dropout)
            half.embed_positions.weight.param_group = "embedding"
            for convolution in half.convolutions:
                nn.utils.remove_weight_norm(convolution)
                parametrize.register_parametrization(convolution, "weight", _Matrix(cfg.kernel))
        decoder.fc3 = nn.LayerNorm(cfg.width)  # in place of the output layer, which is part of our loss
        return cls(encoder, decoder)

    def forward(self, src_tokens: Tensor, prev_output_tokens: Tensor) -> Tensor:
        """What the output layer reads: [batch × target, width]"""
        features, _ = self.decoder.features(prev_output_tokens, self.encoder(src_tokens))
        return features.flatten(0, 1)  # type: ignore[no-any-return]
