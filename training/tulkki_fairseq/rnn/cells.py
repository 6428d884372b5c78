"""GRUs and LSTMs in two forms: a layer takes a whole sequence in one call, and a cell takes one step.

A decoder keeps the layer at each depth in its state as h0, h1, …, and an LSTM's memory as c0, c1, …
"""

import torch
from torch import Tensor, nn

from tulkki_fairseq.incremental import State
from tulkki_fairseq.rnn.config import RnnConfig, chosen

CELLS = {"gru": (nn.GRU, nn.GRUCell), "lstm": (nn.LSTM, nn.LSTMCell)}


def layer(cfg: RnnConfig, inputs: int) -> nn.Module:
    return _initialised(cfg, chosen(cfg, "cell", CELLS)[0](inputs, cfg.width, batch_first=True))


def cell(cfg: RnnConfig, inputs: int) -> nn.Module:
    return _initialised(cfg, chosen(cfg, "cell", CELLS)[1](inputs, cfg.width))


def _initialised(cfg: RnnConfig, module: nn.Module) -> nn.Module:
    if cfg.cell == "lstm":
        # An LSTM's gates pass on a quarter of its input, so from torch's small start a stack's signal dies out.
        # The forget gate gets no bias of 1: with it, these models learn more slowly.
        inputs = next(module.parameters())
        nn.init.normal_(inputs, std=1.5 * inputs.shape[1] ** -0.5)
    return module


def run(layer: nn.Module, x: Tensor, state: State, depth: int) -> Tensor:
    """x [batch, steps, inputs] to [batch, steps, width]"""
    h, c = f"h{depth}", f"c{depth}"
    if isinstance(layer, nn.LSTM):
        outputs, last = layer(x, (state[h][None], state[c][None]))
        state[h], state[c] = last[0][0], last[1][0]
    else:
        outputs, last = layer(x, state[h][None])
        state[h] = last[0]
    # cuDNN answers in float16 under any autocast.
    return outputs.to(x.dtype)  # type: ignore[no-any-return]


def advance(cell: nn.Module, x: Tensor, state: State, depth: int) -> Tensor:
    """x [batch, inputs] to [batch, width]"""
    h, c = f"h{depth}", f"c{depth}"
    if isinstance(cell, nn.LSTMCell):
        state[h], state[c] = cell(x, (state[h], state[c]))
    else:
        state[h] = cell(x, state[h])
    return state[h].to(x.dtype)


class ContextGateCell(nn.Module):
    """A GRU that weighs the source's context against the target's (Tu et al. 2017, the gate on both sides).

    z = sigmoid(Wz y + Cz c + Uz s), and the GRU's gates and candidate read (1 − z)(W y + U s) + z C c.
    """

    def __init__(self, width: int, annotation: int) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * width + annotation, width)
        self.W, self.U, self.C = (nn.Linear(inputs, 3 * width) for inputs in (width, width, annotation))

    def forward(self, x: Tensor, s: Tensor) -> Tensor:
        """x is [y; c]"""
        y, c = x.tensor_split([s.shape[1]], dim=1)
        z = self.gate(torch.cat([x, s], dim=1)).sigmoid().repeat(1, 3)
        given, kept = self.W(y).lerp(self.C(c), z).chunk(3, dim=1), ((1 - z) * self.U(s)).chunk(3, dim=1)
        reset, update = (given[0] + kept[0]).sigmoid(), (given[1] + kept[1]).sigmoid()
        return (given[2] + reset * kept[2]).tanh().lerp(s, update)  # type: ignore[no-any-return]
