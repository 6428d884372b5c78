"""How a decoder looks at the source, in the notation of the papers.

s [batch, width]               the decoder's state
y [batch, width]               the embedding of the last target token
h [batch, source, annotation]  the encoder's annotations hⱼ
α [batch, source]              the weight of each hⱼ
c [batch, annotation]          the context
"""

import torch
from torch import Tensor, nn

from tulkki_fairseq.incremental import State
from tulkki_fairseq.rnn.config import RnnConfig, annotation_width, chosen, summary_width


class Dot(nn.Module):
    """eⱼ = sᵀ hⱼ (Luong, Pham and Manning 2015)"""

    def __init__(self, width: int, annotation: int) -> None:
        super().__init__()
        if width != annotation:
            raise ValueError("The dot score needs a top encoder layer that is not bidirectional. Use score: general.")

    def keys(self, h: Tensor) -> Tensor:
        """The part of a score that no step changes: [batch, source, width]"""
        return h

    def forward(self, s: Tensor, keys: Tensor) -> Tensor:
        """e [batch, source]"""
        # With the keys transposed instead, their gradient has a layout that is slow to add up.
        return (keys @ s[..., None]).squeeze(-1)


class General(Dot):
    """eⱼ = sᵀ W hⱼ (Luong, Pham and Manning 2015)"""

    def __init__(self, width: int, annotation: int) -> None:
        super().__init__(width, width)
        self.W = nn.Linear(annotation, width, bias=False)

    def keys(self, h: Tensor) -> Tensor:
        return self.W(h)  # type: ignore[no-any-return]


class Additive(nn.Module):
    """eⱼ = vᵀ tanh(W s + U hⱼ) (Bahdanau, Cho and Bengio 2015). Luong's concat score writes W and U as one matrix."""

    def __init__(self, width: int, annotation: int) -> None:
        super().__init__()
        self.W, self.U, self.v = nn.Linear(width, width), nn.Linear(annotation, width), nn.Linear(width, 1, bias=False)

    def keys(self, h: Tensor) -> Tensor:
        return self.U(h)  # type: ignore[no-any-return]

    def forward(self, s: Tensor, keys: Tensor) -> Tensor:
        return self.v((self.W(s)[:, None] + keys).tanh()).squeeze(-1)  # type: ignore[no-any-return]


SCORES: dict[str, type[Dot | Additive]] = {"additive": Additive, "concat": Additive, "dot": Dot, "general": General}


def softmax(e: Tensor, hidden: Tensor) -> Tensor:
    """Over the source positions that are not hidden. Naming the type keeps autocast from widening it."""
    return e.masked_fill(hidden, -torch.inf).softmax(1, e.dtype)


def mix(alpha: Tensor, h: Tensor) -> Tensor:
    """c = Σⱼ αⱼ hⱼ"""
    return (alpha[:, None] @ h).squeeze(1)


class Attention(nn.Module):
    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__()

    def prepare(self, source: State, state: State) -> None:
        """Before the first step, adds to `source` what no step changes, and to `state` what each step does."""
        raise NotImplementedError

    def forward(self, s: Tensor, y: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None]:
        """c and α for one step."""
        raise NotImplementedError


class Fixed(Attention):
    """c = tanh(V h), the same at every step, where h is the encoder's last state (Cho et al. 2014)"""

    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__(cfg)
        self.V = nn.Linear(summary_width(cfg), annotation_width(cfg))

    def prepare(self, source: State, state: State) -> None:
        source["context"] = self.V(source["summary"]).tanh()

    def forward(self, s: Tensor, y: Tensor, source: State, state: State) -> tuple[Tensor, None]:
        return source["context"], None


class Global(Attention):
    """α = softmax(e),  c = Σⱼ αⱼ hⱼ (Bahdanau, Cho and Bengio 2015)"""

    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__(cfg)
        self.score = chosen(cfg, "score", SCORES)(cfg.width, annotation_width(cfg))

    def prepare(self, source: State, state: State) -> None:
        source["keys"] = self.score.keys(source["h"])

    def weights(self, s: Tensor, source: State, state: State) -> Tensor:
        return softmax(self.score(s, source["keys"]), source["padding"])

    def forward(self, s: Tensor, y: Tensor, source: State, state: State) -> tuple[Tensor, Tensor]:
        alpha = self.weights(s, source, state)
        return mix(alpha, source["h"]), alpha


class Local(Global):
    """The softmax covers only the window [p − D, p + D] (Luong, Pham and Manning 2015)."""

    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__(cfg)
        if cfg.window < 1:
            raise ValueError("window must be 1 or more.")
        self.D = cfg.window

    def prepare(self, source: State, state: State) -> None:
        super().prepare(source, state)
        # Positions stay in float32: bfloat16 is too coarse for them.
        real = ~source["padding"]
        source.update(j=real.cumsum(1).float() - 1, S=real.sum(1, keepdim=True).float())

    def around(self, p: Tensor, s: Tensor, source: State) -> Tensor:
        """p [batch, 1]"""
        return softmax(self.score(s, source["keys"]), source["padding"] | ((source["j"] - p).abs() > self.D))


class Monotonic(Local):
    """local-m: at step t, p = t. Here p stops at the source's end, so that the window is never empty."""

    def prepare(self, source: State, state: State) -> None:
        super().prepare(source, state)
        state["p"] = torch.zeros_like(source["S"])

    def weights(self, s: Tensor, source: State, state: State) -> Tensor:
        p = state["p"]
        state["p"] = torch.minimum(p + 1, source["S"] - 1)
        return self.around(p, s, source)


class Predictive(Local):
    """local-p: p = S sigmoid(vᵀ tanh(W s)) for a source of length S.

    αⱼ is scaled by exp(−(j − p)² / 2σ²), with σ = D / 2, and so sums to less than 1.
    """

    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__(cfg)
        self.W, self.v = nn.Linear(cfg.width, cfg.width, bias=False), nn.Linear(cfg.width, 1, bias=False)

    def weights(self, s: Tensor, source: State, state: State) -> Tensor:
        p = source["S"] * self.v(self.W(s).tanh()).float().sigmoid()
        bell: Tensor = ((source["j"] - p).square() * (-2 / self.D**2)).exp()
        return self.around(p, s, source) * bell.to(s.dtype)


class Coverage(Global):
    """eⱼ = vᵀ tanh(W s + U hⱼ + V Cⱼ), and after each step Cⱼ grows by αⱼ / Φⱼ (Tu et al. 2016).

    The fertility Φⱼ = N sigmoid(Uf hⱼ) is how many target tokens position j should give.
    """

    N = 2

    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__(cfg)
        self.V = nn.Parameter(torch.zeros(cfg.width))
        self.Uf = nn.Linear(annotation_width(cfg), 1, bias=False)

    def prepare(self, source: State, state: State) -> None:
        super().prepare(source, state)
        source["fertility"] = self.N * self.Uf(source["h"]).squeeze(-1).float().sigmoid()
        state["coverage"] = torch.zeros_like(source["fertility"])

    def weights(self, s: Tensor, source: State, state: State) -> Tensor:
        keys, coverage = source["keys"], state["coverage"]
        keys = keys.addcmul(coverage[..., None].to(keys.dtype), self.V.to(keys.dtype))
        alpha = softmax(self.score(s, keys), source["padding"])
        state["coverage"] = coverage + alpha / source["fertility"]
        return alpha


class FineGrained(Attention):
    """A score for each dimension d: eⱼ = V tanh(W [s; y] + U hⱼ),  αᵈ = softmax(eᵈ),  cᵈ = Σⱼ αⱼᵈ hⱼᵈ

    (Choi, Cho and Bengio 2018). The α that it reports is the mean over the dimensions.
    """

    def __init__(self, cfg: RnnConfig) -> None:
        super().__init__(cfg)
        width, annotation = cfg.width, annotation_width(cfg)
        self.W, self.U = nn.Linear(2 * width, width, bias=False), nn.Linear(annotation, width)
        self.V = nn.Linear(width, annotation, bias=False)

    def prepare(self, source: State, state: State) -> None:
        source["keys"] = self.U(source["h"])

    def forward(self, s: Tensor, y: Tensor, source: State, state: State) -> tuple[Tensor, Tensor]:
        e = self.V((self.W(torch.cat([s, y], dim=-1))[:, None] + source["keys"]).tanh())
        alpha = softmax(e, source["padding"][..., None])  # [batch, source, annotation]
        return (alpha * source["h"]).sum(1, dtype=e.dtype), alpha.detach().mean(-1)


ATTENTIONS: dict[str, type[Attention]] = {
    "global": Global,
    "monotonic": Monotonic,
    "predictive": Predictive,
    "coverage": Coverage,
    "fine-grained": FineGrained,
    "fixed": Fixed,
}
