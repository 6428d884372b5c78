"""The output layer and label-smoothed cross-entropy as one step, so that the logits never leave the cache."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from tulkki_fairseq.layers import compute_dtype
from tulkki_fairseq.packing import PAD

CPU_CHUNK, GPU_CHUNK = 512, 16384


@dataclass
class LossConfig(FairseqDataclass):
    label_smoothing: float = 0.1
    r_drop: float = field(default=0.0, metadata={"help": "how hard two passes with dropout are drawn to agree"})


class _OutputLoss(torch.autograd.Function):
    """Works out the gradients with the loss, a chunk at a time: d loss / d logits = softmax − smoothed target.

    With two copies of the batch, each also learns the other's softmax (R-Drop).
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, target: Tensor, cfg: LossConfig, learn: bool) -> Any:
        """x [copies, tokens, width] is zero where the target is padding, so those add nothing to the weight."""
        table, smoothing, copies = weight.to(x.dtype), cfg.label_smoothing, len(x)
        grad_x, grad_weight = torch.empty_like(x), torch.zeros_like(weight)
        surprise, correct = weight.new_zeros(2).unbind()
        size = (GPU_CHUNK if x.is_cuda else CPU_CHUNK) // copies
        for start in range(0, len(target), size):
            chunk, wanted = x[:, start : start + size].flatten(0, 1), target[start : start + size].repeat(copies)
            log_p = (chunk @ table.T).log_softmax(-1, x.dtype)
            at, real = wanted[:, None], wanted != PAD
            found = log_p.gather(1, at)[:, 0]
            surprise = surprise - (found * real).sum(dtype=weight.dtype)
            if learn:
                grad = log_p.exp_()
                if copies == 2:
                    first, second = grad.chunk(2)
                    gap = first - second
                    first.add_(gap, alpha=cfg.r_drop)
                    second.sub_(gap, alpha=cfg.r_drop)
                grad.sub_(smoothing / len(table)).scatter_(1, at, grad.gather(1, at) - (1 - smoothing))
                grad_x[:, start : start + size] = (grad @ table).view(copies, -1, x.shape[-1])
                grad_weight += grad.T @ chunk
            else:
                correct = correct + ((found == log_p.amax(-1)) & real).sum()
        ctx.save_for_backward(grad_x, grad_weight)
        ctx.mark_non_differentiable(correct)
        # The value is the plain loss, to report. The gradient is that of the whole.
        return surprise / copies, correct

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> Any:
        grad_x, grad_weight = ctx.saved_tensors
        scale = scale / len(grad_x)
        return grad_x * scale, grad_weight * scale, None, None, None


@register_criterion("fused_cross_entropy", dataclass=LossConfig)
class FusedCrossEntropy(FairseqCriterion):
    def __init__(self, task: Any, label_smoothing: float, r_drop: float) -> None:
        super().__init__(task)
        self.cfg = LossConfig(label_smoothing=label_smoothing, r_drop=r_drop)

    def forward(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        features, target, places = model(**sample["net_input"]), sample["target"], sample["places"]
        x = features.index_select(0, places.flatten()).view(*places.shape, -1).to(compute_dtype(features))
        loss, correct = _OutputLoss.apply(
            x * (target != PAD)[:, None], model.embedding.weight, target, self.cfg, torch.is_grad_enabled()
        )
        return loss, {"loss": loss.detach(), "correct": correct}

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        """Sums over the batch: the loss in nats without smoothing, and the tokens that were predicted right."""
        for name in ("loss", "correct"):
            metrics.log_scalar(name, float(sum(log[name] for log in logging_outputs)))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
