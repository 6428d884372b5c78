"""Puts the RNN together from its settings, and registers it with fairseq."""

from typing import Any

from fairseq.models import register_model
from torch import Tensor

from tulkki_fairseq.padded import Embed, PaddedModel
from tulkki_fairseq.rnn.config import RnnConfig, chosen
from tulkki_fairseq.rnn.decoders import DECODERS
from tulkki_fairseq.rnn.encoder import Encoder


@register_model("attention_rnn", dataclass=RnnConfig)
class Rnn(PaddedModel):
    replayable = True

    @classmethod
    def build_model(cls, cfg: RnnConfig, task: Any) -> Rnn:
        if min(cfg.encoder_layers, cfg.decoder_layers) < 1 or cfg.bidirectional_layers < 0:
            raise ValueError("encoder_layers and decoder_layers must be 1 or more, and bidirectional_layers 0 or more.")
        if cfg.input_feeding and cfg.decoder != "luong":
            raise ValueError("input_feeding needs decoder: luong.")
        if cfg.context_gate and (cfg.decoder, cfg.cell) != ("bahdanau", "gru"):
            raise ValueError("context_gate needs decoder: bahdanau and cell: gru.")
        embed, decoder = Embed(len(task.dictionary), cfg.width, cfg.dropout), chosen(cfg, "decoder", DECODERS)
        return cls(Encoder(cfg, task.dictionary, embed), decoder(cfg, task.dictionary, embed))

    def forward(self, src_tokens: Tensor, prev_output_tokens: Tensor) -> Tensor:
        """What the output layer reads: [batch × target, width]"""
        features, _ = self.decoder.features(prev_output_tokens, self.encoder(src_tokens), {})
        return features.flatten(0, 1)  # type: ignore[no-any-return]
