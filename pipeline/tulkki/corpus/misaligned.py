"""Pairs whose sides do not say the same, or of which one side is cut short. No outside model is needed.

The rest of the corpus gives evidence on each pair, and on decoys: pairs that are shuffled or cut on purpose.
A pair goes when it looks like them.
"""

import numpy as np
import polars as pl

from tulkki.corpus import decoys
from tulkki.corpus.aligner import Floats, Ints
from tulkki.corpus.filters import SIDES
from tulkki.corpus.lexicon import MAX_TOKENS, Lexicon, Observations, Side, sides
from tulkki.progress import bar

REASONS = [None, "misaligned", "cut short"]
MIN_PAIRS = 200  # fewer teach too few words
BLOCK_LINKS = 3_000_000  # a larger corpus is dealt into blocks, which bounds memory and keeps time linear
BLOCK_PAIRS = 100_000
DECOYS = 3000
DECOY_LINKS = 600_000  # long sentences give clear evidence, and need fewer decoys


def misaligned(table: pl.DataFrame) -> pl.Series:
    """A reason, or null, for each pair."""
    verdicts = np.zeros(table.height, np.int64)
    if table.height >= MIN_PAIRS:
        # Characters stand in for words, which some scripts do not set apart.
        first, second = ((pl.col(f"{side}_words").str.len_chars() / 6).clip(1, MAX_TOKENS) for side in SIDES)
        size = max(table.select((first * second).sum()).item() / BLOCK_LINKS, table.height / BLOCK_PAIRS)
        # By key, so that the verdicts do not depend on the order of the rows.
        order = np.argsort((table["first_key"] ^ table["second_key"]).to_numpy())
        blocks = np.array_split(order, min(int(size) + 1, table.height // MIN_PAIRS))
        with bar("Aligning words", len(blocks)) as update:
            for number, rows in enumerate(blocks, 1):
                verdicts[rows] = _judge(table.select(*SIDES, "first_words", "second_words")[rows])
                update(number)
    return pl.Series(REASONS, dtype=pl.String).gather(verdicts)


def _judge(table: pl.DataFrame) -> Ints:
    first, second = sides(table)
    lexicon = Lexicon(first, second)
    random = np.random.default_rng(0)
    count = min(
        DECOYS, 4 * table.height, int(DECOY_LINKS / np.mean(first.tokens.lengths * second.tokens.lengths)) + 500
    )
    rows = np.linspace(0, table.height - 1, count).astype(np.int64)
    folds = lexicon.folds[rows]
    # A decoy's sides come from one fold, so that leaving the fold out hides both.
    start, size = np.searchsorted(lexicon.folds, folds), np.bincount(lexicon.folds)[folds]
    partners = start + (rows - start + random.integers(1, size)) % size
    whole_first, whole_second = first.take(rows), second.take(rows)
    kinds = [
        (whole_first, second.take(partners)),
        (whole_first, _cut(whole_second, random)),
        (_cut(whole_first, random), whole_second),
    ]
    shuffled, *cut = (decoys.suspects(*_features(lexicon.own, lexicon.observe(*kind, folds))) for kind in kinds)
    return np.where(shuffled, 1, 2 * (cut[0] | cut[1]))


def _cut(side: Side, random: np.random.Generator) -> Side:
    whole = side.tokens.lengths
    share = random.uniform(0.3, 0.7, len(whole))
    lengths = np.rint(whole * share).clip(min=1).astype(np.int64)
    share = np.where(whole > 1, (share + lengths / whole) / 2, share)
    # Some keep their last mark, as when one sentence of two is missing.
    ending = np.where(random.random(len(whole)) < 0.1, side.ending, 0)
    return Side(side.tokens.take(np.arange(len(whole)), lengths), side.characters * share, ending, side.lower_case)


def _features(real: Observations, decoy: Observations) -> list[Floats]:
    """Each class of observation becomes its evidence for noise."""
    by_token = [decoys.evidence(*classes) for classes in zip(real.token_classes, decoy.token_classes, strict=True)]
    by_pair = [decoys.evidence(*classes) for classes in zip(real.pair_classes, decoy.pair_classes, strict=True)]
    features = []
    for each in (real, decoy):
        columns = [weights[classes] for weights, classes in zip(by_pair, each.pair_classes, strict=True)]
        for side, classes, weights in zip(each.tokens, each.token_classes, by_token, strict=True):
            against = weights[classes]
            total = np.add.reduceat(against, side.starts)
            columns += [
                total,
                total / np.sqrt(side.lengths),
                np.add.reduceat(against * (side.places - 0.5), side.starts),
            ]
        features.append(np.column_stack([*columns, each.lengths]))
    return features
