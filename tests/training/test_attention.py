"""Each attention on a case that is small enough to work out from its paper's equation, in plain arithmetic."""

from math import exp, log, tanh

import pytest
import torch

from tulkki_fairseq.rnn.attention import ATTENTIONS
from tulkki_fairseq.rnn.cells import ContextGateCell
from tulkki_fairseq.rnn.config import RnnConfig

# Three annotations, and a fourth position that is padding.
H = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [9.0, 9.0]]
S, Y = [1.0, 2.0], [0.5, -1.0]
SAME, SWAP = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
# With these, vᵀ tanh(W s + U h) = tanh(s₁ + h₀) − 2 tanh(s₀ + h₁).
ADDITIVE = {"score.W.weight": SWAP, "score.U.weight": SAME, "score.v.weight": [[1, -2]]}


def with_weights(module, weights):
    """Every weight that is not given is zero."""
    zeros = {name: torch.zeros_like(each) for name, each in module.state_dict().items()}
    module.load_state_dict(zeros | {name: torch.tensor(each) for name, each in weights.items()})
    return module.requires_grad_(False)


def attend(weights, steps=1, **settings):
    """Each step's context and weights."""
    cfg = RnnConfig(width=2, bidirectional_layers=0, **settings)
    attention = with_weights(ATTENTIONS[cfg.attention](cfg), weights)
    source = {"h": torch.tensor([H]), "padding": torch.tensor([[False, False, False, True]])}
    source["summary"], state = source["h"][:, 2], {}
    attention.prepare(source, state)
    found = [attention(torch.tensor([S]), torch.tensor([Y]), source, state) for _ in range(steps)]
    return [(c[0].tolist(), None if alpha is None else alpha[0].tolist()) for c, alpha in found]


def softmax(*scores):
    return [exp(each) / sum(map(exp, scores)) for each in scores]


def sigmoid(x):
    return 1 / (1 + exp(-x))


def near(numbers):
    return pytest.approx(numbers, abs=1e-6)


def weighted(first, second, third):
    """The context and the weights, given the weights of the three annotations."""
    return near([first + third, second + third]), near([first, second, third, 0])


def test_dot():
    assert attend({}, score="dot") == [weighted(*softmax(1, 2, 3))]


def test_general():
    # sᵀ W = (1, 2) W = (2, −1)
    assert attend({"score.W.weight": [[0, 1], [1, -1]]}, score="general") == [weighted(*softmax(2, -1, 1))]


@pytest.mark.parametrize("score", ["additive", "concat"])
def test_additive(score):
    alpha = softmax(tanh(3) - 2 * tanh(1), tanh(2) - 2 * tanh(2), tanh(3) - 2 * tanh(2))
    assert attend(ADDITIVE, score=score) == [weighted(*alpha)]


def test_a_monotonic_window_moves_a_position_a_step_and_stops_at_the_end():
    windows = [(*softmax(1, 2), 0), softmax(1, 2, 3), *[(0, *softmax(2, 3))] * 3]
    assert attend({}, 5, attention="monotonic", score="dot", window=1) == [weighted(*each) for each in windows]


def test_a_predicted_window_is_weighted_by_a_gaussian():
    # p = 3 sigmoid(log 1.5) = 1.8, so the window [0.8, 2.8] holds positions 1 and 2, and 2σ² = 0.5.
    weights = {"W.weight": SWAP, "v.weight": [[log(1.5) / tanh(2), 0]]}
    second, third = softmax(2, 3)
    expected = weighted(0, second * exp(-(0.8**2) / 0.5), third * exp(-(0.2**2) / 0.5))
    assert attend(weights, attention="predictive", score="dot", window=1) == [expected]


def test_coverage_adds_up_past_attention_over_fertility():
    fertility = [2 * sigmoid(1), 2 * sigmoid(-1), 2 * sigmoid(0)]
    coverage, expected = [0, 0, 0], []
    for _ in range(3):
        alpha = softmax(*(tanh(2 + H[j][0] - 3 * coverage[j]) - 2 * tanh(1 + H[j][1]) for j in range(3)))
        coverage = [coverage[j] + alpha[j] / fertility[j] for j in range(3)]
        expected.append(weighted(*alpha))
    assert attend(ADDITIVE | {"V": [-3, 0], "Uf.weight": [[1, -1]]}, 3, attention="coverage") == expected


def test_fine_grained_attention_weighs_each_dimension_by_itself():
    # W [s; y] = (s₀, y₁) = (1, −1)
    weights = {"W.weight": [[1, 0, 0, 0], [0, 0, 0, 1]], "U.weight": SAME, "V.weight": [[1, 0], [0, 3]]}
    first, second = softmax(tanh(2), tanh(1), tanh(2)), softmax(3 * tanh(-1), 0, 0)
    context = [first[0] + first[2], second[1] + second[2]]
    mean = [(a + b) / 2 for a, b in zip(first, second, strict=True)]
    assert attend(weights, attention="fine-grained") == [(near(context), near([*mean, 0]))]


def test_a_fixed_context_is_the_same_at_every_step():
    assert attend({"V.weight": [[1, 2], [0, -1]]}, 2, attention="fixed") == [(near([tanh(3), tanh(-1)]), None)] * 2


def test_the_context_gate_shares_a_gru_between_source_and_target():
    y, c, s = 0.5, -1.0, 0.25
    weights = {"W.weight": [[1], [2], [3]], "U.weight": [[4], [5], [6]], "C.weight": [[-1], [1], [2]]}
    cell = with_weights(ContextGateCell(1, 1), weights | {"gate.weight": [[1, 2, 3]]})
    z = sigmoid(y + 2 * c + 3 * s)
    reset = sigmoid((1 - z) * (y + 4 * s) - z * c)
    update = sigmoid((1 - z) * (2 * y + 5 * s) + z * c)
    candidate = tanh((1 - z) * (3 * y + reset * 6 * s) + z * 2 * c)
    assert cell(torch.tensor([[y, c]]), torch.tensor([[s]])).item() == near(update * s + (1 - update) * candidate)
