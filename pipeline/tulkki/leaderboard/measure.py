"""What is measured of one output: scores, intervals, scores by length, and what leakage could have earned."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tulkki.leaderboard import bootstrap
from tulkki.leaderboard.events import SAMPLES, STATISTICS, LengthBand, Measures, Overlap
from tulkki.leaderboard.metrics import Scorer, Statistics

MAX_BANDS = 5
SENTENCES_PER_BAND = 20


def measure(scorer: Scorer, sources: list[str], outputs: list[str], seen: NDArray[np.bool_], folder: Path) -> Measures:
    """Also writes the statistics of each sentence, and the resampled scores, into `folder`."""
    statistics, as_written = scorer.statistics(outputs)
    totals, plain = scorer.totals(statistics), scorer.totals(as_written)
    samples = {name: scorer.scores(name, bootstrap.resample(counts)) for name, counts in statistics.items()}
    np.save(folder / SAMPLES, np.stack(list(samples.values())))
    np.savez_compressed(
        folder / STATISTICS,
        allow_pickle=False,
        seen=seen,
        sentence_chrf=scorer.scores("chrf", statistics["chrf"]),
        **{name: counts.astype(np.float32) for name, counts in statistics.items()},
    )
    return Measures(
        **totals.model_dump(),
        bleu_ci=bootstrap.interval(samples["bleu"], ceiling=100),
        chrf_ci=bootstrap.interval(samples["chrf"], ceiling=100),
        ter_ci=bootstrap.interval(samples["ter"]),
        plain=None if plain == totals else plain,
        overlap=_overlap(scorer, statistics, seen) if seen.any() else None,
        by_length=_by_length(scorer, statistics, sources),
        signature=str(scorer.signatures["bleu"]),
        chrf_signature=str(scorer.signatures["chrf"]),
        ter_signature=str(scorer.signatures["ter"]),
        spelling=scorer.spelling,
    )


def _overlap(scorer: Scorer, statistics: Statistics, seen: NDArray[np.bool_]) -> Overlap:
    # Leakage can have earned no more than the score loses when the seen sentences match nothing.
    no_credit = {name: counts.copy() for name, counts in statistics.items()}
    no_credit["bleu"][seen, 2:6] = 0
    no_credit["chrf"][seen, 2::3] = 0
    full, least = scorer.totals(statistics), scorer.totals(no_credit)
    return Overlap(
        sentences=int(seen.sum()),
        at_stake=max(full.bleu - least.bleu, full.chrf - least.chrf),
        unseen=None if seen.all() else scorer.totals(statistics, ~seen),
    )


def _by_length(scorer: Scorer, statistics: Statistics, sources: list[str]) -> list[LengthBand]:
    """Bands of about equal size, since fixed limits would put a whole set of short sentences in one."""
    lengths = np.array([len(source.split()) for source in sources])
    count = min(MAX_BANDS, max(1, len(sources) // SENTENCES_PER_BAND))
    bands = np.searchsorted(np.quantile(lengths, np.arange(1, count) / count), lengths)
    return [
        LengthBand(
            **scorer.totals(statistics, rows).model_dump(),
            shortest=lengths[rows].min(),
            longest=lengths[rows].max(),
            sentences=rows.sum(),
        )
        for rows in (bands == band for band in np.unique(bands))
    ]
