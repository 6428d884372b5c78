"""Thresholds that a corpus sets itself, by holding its pairs against decoys: noise that is made from those pairs."""

import numpy as np

from tulkki.corpus.aligner import Floats, Ints

MIN_ODDS = 0.5  # in logs: however noisy the corpus, a pair goes only if it is clearly more like the decoys
SAMPLE = 5000


def evidence(real: Ints, decoy: Ints) -> Floats:
    """For each class of observation, the log of how much commoner it is among decoys than in the corpus."""
    size = max(real.max(initial=0), decoy.max(initial=0)) + 1
    real_counts, decoy_counts = np.bincount(real, minlength=size), np.bincount(decoy, minlength=size)
    # A few observations of each kind are imagined, so that a rare class says little.
    prior = 4 / min(len(real) + 1, len(decoy) + 1)
    return np.log((decoy_counts / (len(decoy) + 1) + prior) / (real_counts / (len(real) + 1) + prior))


def suspicion(real: Floats, decoy: Floats, harm: float) -> Floats:
    """Log odds, above 0 for the rows to drop, where keeping a bad pair is as bad as dropping `harm` good ones."""
    centre, scale = real.mean(0), real.std(0) + decoy.std(0) + 1e-6
    real, decoy = (np.column_stack([(each - centre) / scale, np.ones(len(each))]) for each in (real, decoy))
    sample = real[:: len(real) // SAMPLE + 1]
    weights = _regression(sample, decoy)
    # The corpus's own noise blurs the first fit, so the second goes without it.
    weights = _regression(sample[sample @ weights <= max(np.quantile(decoy @ weights, 0.25), 0)], decoy)
    scores: Floats = real @ weights
    # Hardly a good pair scores above the decoys' median, and half of the noise does: that tells how much there is.
    noise = min((2 * np.count_nonzero(scores > np.median(decoy @ weights)) + 1) / len(scores), 0.5)
    return scores - max(float(np.log((1 - noise) / (noise * harm))), MIN_ODDS)


def _regression(real: Floats, decoy: Floats) -> Floats:
    """Logistic regression by Newton's method, with the two classes weighted alike."""
    features = np.concatenate([real, decoy])
    labels = np.arange(len(features)) >= len(real)
    share = np.where(labels, 1, len(decoy) / max(len(real), 1))
    weights = np.zeros(features.shape[1])
    for _ in range(9):
        predicted = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        curvature = (features.T * (share * predicted * (1 - predicted))) @ features + 0.3 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, features.T @ (share * (predicted - labels)) + 0.3 * weights)
    return weights
