"""What the recurrent and the convolutional models share: padded batches, and one table of embeddings."""

from fairseq.models import FairseqEncoderDecoderModel
from torch import Tensor, nn

from tulkki_fairseq.layers import Dropout, compute_dtype, shared_embedding
from tulkki_fairseq.packing import pad


class Embed(nn.Module):
    def __init__(self, pieces: int, width: int, dropout: float) -> None:
        super().__init__()
        self.table = shared_embedding(pieces, width)
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.table(tokens) * self.table.embedding_dim**0.5
        return self.dropout(x.to(compute_dtype(x)))  # type: ignore[no-any-return]


class PaddedModel(FairseqEncoderDecoderModel):
    pads = True
    arrange = staticmethod(pad)

    @property
    def embedding(self) -> nn.Embedding:
        return next(each.table for each in self.encoder.children() if isinstance(each, Embed))
