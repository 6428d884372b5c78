"""CUDA graphs. A small model's step is hundreds of short kernels, and Python launches them far slower than they run."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

MOST_GRAPHS = 200


class Replay:
    """Records a forward and backward pass the second time that its shapes come, and from then on replays it.

    The pass must not read a tensor's values in Python: a replay runs its kernels alone.
    """

    def __init__(self, step: Callable[[Any], Any], parameters: list[Tensor]) -> None:
        self.step, self.pool = step, torch.cuda.graph_pool_handle()
        # A recording adds to the memory that held the gradients when it was made.
        self.gradients = {parameter: torch.zeros_like(parameter) for parameter in parameters}
        self.seen: set[object] = set()
        self.graphs: dict[object, tuple[torch.cuda.CUDAGraph, Any, Any]] = {}

    def __call__(self, inputs: Any) -> Any:
        if any(parameter.grad is None for parameter in self.gradients):
            torch._foreach_zero_(list(self.gradients.values()))
            for parameter, gradient in self.gradients.items():
                parameter.grad = gradient
        tensors = tree_leaves(inputs)
        shapes = tuple(each.shape for each in tensors)
        if shapes not in self.graphs:
            if shapes not in self.seen or len(self.graphs) >= MOST_GRAPHS:
                self.seen.add(shapes)
                return self.step(inputs)
            graph, own = torch.cuda.CUDAGraph(), tree_map(torch.clone, inputs)
            with torch.cuda.graph(graph, self.pool, capture_error_mode="thread_local"):
                outputs = self.step(own)
            self.graphs[shapes] = graph, tree_leaves(own), outputs
        graph, own, outputs = self.graphs[shapes]
        torch._foreach_copy_(own, tensors)
        graph.replay()
        return tree_map(torch.clone, outputs)
