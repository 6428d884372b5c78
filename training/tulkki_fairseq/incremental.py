"""What fairseq's beam search asks of an encoder and a decoder, for models that keep their tensors in flat dicts."""

from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

# Each tensor has a row for each hypothesis.
State = dict[str, Tensor]


class SearchEncoder(FairseqEncoder):
    def reorder_encoder_out(self, encoder_out: State, new_order: Tensor) -> State:
        # A sentence's hypotheses all have the same source, so nothing moves unless the number of rows changes.
        if len(new_order) == len(encoder_out["padding"]):
            return encoder_out
        return {name: value.index_select(0, new_order) for name, value in encoder_out.items()}


class SearchDecoder(FairseqIncrementalDecoder):
    def step(self, tokens: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None]:
        """From the tokens so far, the next one's logits [batch, 1, pieces] and its attention [batch, 1, source].

        `state` is empty at first, and carries on between calls.
        """
        raise NotImplementedError

    def forward(self, tokens: Tensor, encoder_out: State, incremental_state: State) -> tuple[Tensor, Tensor | None]:
        return self.step(tokens, encoder_out, incremental_state)

    def reorder_incremental_state(self, incremental_state: State, new_order: Tensor) -> None:
        incremental_state.update({name: value.index_select(0, new_order) for name, value in incremental_state.items()})
