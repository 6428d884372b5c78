"""Bootstrap resampling with sacreBLEU's samples and formulas, arranged so that each system is resampled once.

Every system on a test set meets the same samples. So its resampled scores can be kept, and any two systems compared
later without their text.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

SAMPLES = 1000
SEED = 12345
SIGNIFICANCE = 0.05

Floats = NDArray[np.float64]


@lru_cache(maxsize=2)
def _draws(sentences: int) -> NDArray[np.uint8]:
    """How often each sentence is drawn in each sample: (samples, sentences)."""
    random = np.random.default_rng(SEED)
    draws = np.empty((SAMPLES, sentences), np.uint8)
    for sample in draws:
        sample[:] = np.bincount(random.choice(sentences, sentences), minlength=sentences)
    return draws


def resample(statistics: Floats) -> Floats:
    """Sums (sentences, statistics) over each sample, to (samples, statistics)."""
    return np.concatenate([part @ statistics for part in np.array_split(_draws(len(statistics)), 20)])


def interval(samples: Floats, ceiling: float = np.inf) -> tuple[float, float]:
    """The 95% interval as sacreBLEU prints it: the samples' mean, give or take half of their central range."""
    ordered, tail = np.sort(samples), len(samples) // 40
    mean, half = float(ordered.mean()), float(ordered[-tail - 1] - ordered[tail]) / 2
    return max(mean - half, 0.0), min(mean + half, ceiling)


def p_value(difference: float, samples: Floats, others: Floats) -> float:
    """How often chance gives two systems a gap as wide as `difference`."""
    # sacreBLEU's strict comparison calls two identical outputs significantly different.
    if abs(difference) < 1e-9:
        return 1.0
    gaps = np.abs(samples - others)
    return (int(np.count_nonzero(gaps - gaps.mean() > abs(difference))) + 1) / (len(gaps) + 1)


def ranks(p_values: list[list[float]]) -> list[int]:
    """Ranks of systems that come best first. A new rank starts only where all above beat all below, as at WMT."""
    found: list[int] = []
    for place in range(len(p_values)):
        apart = all(p < SIGNIFICANCE for above in p_values[:place] for p in above[place:])
        found.append(place + 1 if apart else found[-1])
    return found
