"""The output layer and label-smoothed cross-entropy as one step, so that the logits never leave the cache."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from tulkki_fairseq.batches import PAD
from tulkki_fairseq.layers import compute_dtype
from tulkki_fairseq.packing import TOKEN_STEP, above

CPU_CHUNK, GPU_CHUNK = 512, 8192


class _OutputLoss(torch.autograd.Function):
    """Works out the gradients with the loss, a chunk at a time: d loss / d logits = softmax − smoothed target."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, target: Tensor, smoothing: float, learn: bool) -> Any:
        count, dtype = len(x), compute_dtype(x)
        # Rows of zeros round the shape up, and add nothing to the weight's gradient.
        x = torch.nn.functional.pad(x.to(dtype), (0, 0, 0, above(count, TOKEN_STEP) - count))
        table = weight.to(dtype)
        grad_x, grad_weight = torch.empty_like(x), torch.zeros_like(weight)
        surprise, spread, correct = weight.new_zeros(3).unbind()
        size = GPU_CHUNK if x.is_cuda else CPU_CHUNK
        for start in range(0, count, size):
            chunk, wanted = x[start : start + size], target[start : start + size]
            at = torch.arange(len(wanted), device=x.device), wanted
            log_p = (chunk @ table.T).log_softmax(-1)
            surprise = surprise - log_p[at].sum(dtype=weight.dtype)
            spread = spread - log_p[: len(wanted)].mean(-1).sum(dtype=weight.dtype)
            if learn:
                grad = log_p.exp_().sub_(smoothing / len(table))
                grad[at] -= 1 - smoothing
                grad_x[start : start + size] = grad @ table
                grad_weight += grad.T @ chunk
            else:
                correct = correct + (log_p[at] == log_p[: len(wanted)].amax(-1)).sum()
        ctx.save_for_backward(grad_x[:count], grad_weight)
        ctx.mark_non_differentiable(surprise, correct)
        return (1 - smoothing) * surprise + smoothing * spread, surprise, correct

    @staticmethod
    def backward(ctx: Any, scale: Tensor, *_: Tensor) -> Any:
        grad_x, grad_weight = ctx.saved_tensors
        return grad_x * scale, grad_weight * scale, None, None, None


@dataclass
class LossConfig(FairseqDataclass):
    label_smoothing: float = 0.1


@register_criterion("fused_cross_entropy", dataclass=LossConfig)
class FusedCrossEntropy(FairseqCriterion):
    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        self.smoothing = label_smoothing

    def forward(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, int, dict[str, Any]]:
        target = sample["target"][sample["target"] != PAD]
        loss, surprise, correct = _OutputLoss.apply(  # type: ignore[no-untyped-call]
            model(**sample["net_input"]), model.embedding.weight, target, self.smoothing, torch.is_grad_enabled()
        )
        return loss, len(target), {"loss": surprise, "correct": correct}

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        """Sums over the batch: the loss in nats without smoothing, and the tokens that were predicted right."""
        for name in ("loss", "correct"):
            metrics.log_scalar(name, float(sum(log[name] for log in logging_outputs)))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
