"""What this machine is best at: the number format, the matrix library, and how many threads to use."""

import os
import time
import warnings
from functools import cache
from importlib.metadata import version

import fairseq
import psutil
import torch
from torch import Tensor

from tulkki import __version__

_KERNELS = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]


def precision() -> str:
    """Without hardware for it, a 16-bit format is far slower than float32."""
    if chosen := os.environ.get("TULKKI_PRECISION"):
        return chosen
    if torch.cuda.is_available():
        generation = torch.cuda.get_device_capability()[0]
        return "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"
    features = torch.cpu.get_capabilities()
    return "bfloat16" if features.get("avx512_bf16") or features.get("amx_bf16") else "float32"


def environment(precision: str, threads: int) -> dict[str, str]:
    """What another run must share with this one to round as it did."""
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else torch.cpu.get_capabilities().get("cpu_name")
    found = {"tulkki": __version__, "torch": torch.__version__, "fairseq": fairseq.__version__}
    found |= {"sentencepiece": version("sentencepiece"), "device": str(device)}
    return found | {"precision": precision, "threads": str(threads)}


@cache
def tune_float32() -> None:
    """torch multiplies float32 matrices with MKL, which is half as fast as oneDNN on AMD's with AVX-512."""
    features = torch.cpu.get_capabilities()
    # Without it they are level, and oneDNN's copies only cost time.
    wide = "AMD" in features.get("cpu_name", "") and features.get("avx512_f")
    if wide and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        with warnings.catch_warnings(action="ignore"):
            _KERNELS.impl("mm", _product, "CPU")  # type: ignore[no-untyped-call]


def _product(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype != torch.float32 or min(*a.shape, *b.shape) < 16:
        return torch.mm(a, b, out=a.new_empty(len(a), b.shape[1]))
    if a.T.is_contiguous() and b.is_contiguous() and b.numel() < a.numel():
        # A transposed left side is copied first, so the smaller one goes there.
        return _product(b.T, a.T).T.contiguous()
    # oneDNN takes the right side in either of the two dense layouts, and is very slow on any other.
    b = b if b.T.is_contiguous() else b.contiguous()
    return torch.ops.mkldnn._linear_pointwise(a, b.T, None, "none", [], "")  # type: ignore[no-any-return]


class ThreadBudget:
    """Uses only the cores that other processes leave free.

    Threads wait for each other at every operation, so one that must share a core stalls them all.
    """

    INTERVAL = 2.0

    def __init__(self) -> None:
        self.most = torch.get_num_threads()
        process = psutil.Process()
        self.cores = process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(psutil.cpu_count() or 1)
        self.last = self._clocks()

    def _clocks(self) -> tuple[float, float]:
        """The time, and the processor time that others have used on our cores."""
        times = psutil.cpu_times(percpu=True)
        busy = sum(times[core].user + times[core].nice + times[core].system for core in self.cores)
        return time.monotonic(), busy - time.process_time()

    def adjust(self) -> None:
        if time.monotonic() - self.last[0] >= self.INTERVAL:
            (then, before), (now, after) = self.last, self._clocks()
            self.last = now, after
            # A third of a core in other hands already costs more than one more thread gains.
            free = int(len(self.cores) - (after - before) / (now - then) + 0.33)
            torch.set_num_threads(max(1, min(self.most, free)))
