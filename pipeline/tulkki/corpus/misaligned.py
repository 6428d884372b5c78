"""Pairs whose sides do not say the same, or of which one side is cut short. No outside model is needed.

The rest of the corpus gives evidence on each pair, and on decoys: pairs that are shuffled or cut on purpose.
A pair goes when it looks like them.
"""

import numpy as np
import polars as pl

from tulkki.corpus import decoys, text
from tulkki.corpus.aligner import Floats, Ints
from tulkki.corpus.filters import SIDES
from tulkki.corpus.lexicon import MAX_TOKENS, Lexicon, Observations, sides
from tulkki.progress import bar

REASONS = [None, "misaligned", "cut short"]
MIN_PAIRS = 200  # fewer teach too few words
BLOCK_LINKS = 4_000_000  # a larger corpus is dealt into blocks, which bounds memory and keeps time linear
BLOCK_PAIRS = 100_000
# Keeping a bad pair does as much harm as dropping this many good ones. One that is cut short is still half right.
HARM, CUT_HARM = 10.0, 4.0
TERM_WORDS, TERM_ODDS = 4, 1.5  # so short a side, with no mark at its end, needs this much more evidence
# A dictionary's entry, such as "he, she, it" or "uncle; aunt's husband". Unspaced scripts have no words to count.
_GLOSS = rf"(?:[[\w'’-]--[{text.UNSPACED}]]+(?: [[\w'’-]--[{text.UNSPACED}]]+){{0,2}}|[{text.UNSPACED}]{{1,6}})"
SEPARATOR = "[,;/،؛、，；]"
GLOSSES = rf"^{_GLOSS}(?: ?{SEPARATOR} ?{_GLOSS})*$"
DECOYS = 2000
DECOY_LINKS = 300_000  # long sentences give clear evidence, and need fewer decoys


def misaligned(table: pl.DataFrame) -> pl.Series:
    """A reason, or null, for each pair."""
    verdicts = np.zeros(table.height, np.int64)
    if table.height >= MIN_PAIRS:
        # Characters stand in for words, which some scripts do not set apart.
        first, second = ((pl.col(f"{side}_words").str.len_chars() / 6).clip(1, MAX_TOKENS) for side in SIDES)
        links = table.select((first * second).mean()).item()
        size = max(table.height * links / BLOCK_LINKS, table.height / BLOCK_PAIRS)
        # By key, so that the verdicts do not depend on the order of the rows.
        order = np.argsort((table["first_key"] ^ table["second_key"]).to_numpy())
        blocks = np.array_split(order, min(int(size) + 1, table.height // MIN_PAIRS))
        with bar("Aligning words", len(blocks)) as update:
            for number, rows in enumerate(blocks, 1):
                count = min(DECOYS, 4 * len(rows), int(DECOY_LINKS / links) + 500)
                verdicts[rows] = _judge(table.select(*SIDES, "first_words", "second_words")[rows], count)
                update(number)
    return pl.Series(REASONS, dtype=pl.String).gather(verdicts)


def _judge(table: pl.DataFrame, count: int) -> Ints:
    """`count` is the number of decoys of each kind."""
    random = np.random.default_rng(0)
    rows = np.linspace(0, table.height - 1, count).astype(np.int64)
    halves = [_cut(table[side][rows], random) for side in SIDES]
    first, second, first_cut, second_cut = every = sides(
        [table[side] for side in SIDES] + halves,
        [table[f"{side}_words"] for side in SIDES] + [text.words(text.masked(each)) for each in halves],
    )
    lexicon = Lexicon(first, second, 1 + max(int(side.tokens.ids.max()) for side in every))
    folds = lexicon.folds[rows]
    # A decoy's sides come from one fold, so that leaving the fold out hides both.
    start, size = np.searchsorted(lexicon.folds, folds), np.bincount(lexicon.folds)[folds]
    partners = start + (rows - start + random.integers(1, size)) % size
    whole_first, whole_second = first.take(rows), second.take(rows)
    kinds = [
        (whole_first, second.take(partners.astype(np.int64))),
        (whole_first, second_cut),
        (first_cut, whole_second),
    ]
    real, *made = lexicon.observe([(*kind, folds) for kind in kinds])
    harms = (HARM, CUT_HARM, CUT_HARM)
    shuffled, *cut = (
        decoys.suspicion(*_features(real, decoy), harm=harm) for decoy, harm in zip(made, harms, strict=True)
    )
    # A term's length says little of its translation's.
    first_term, second_term = ((side.tokens.lengths <= TERM_WORDS) & (side.ending == 0) for side in (first, second))
    short = (cut[0] > TERM_ODDS * first_term) | (cut[1] > TERM_ODDS * second_term)
    # Nor does a headword's say how many glosses it has.
    entry = pl.all_horizontal(pl.all().str.contains(GLOSSES)) & pl.any_horizontal(pl.all().str.contains(SEPARATOR))
    short[short] = ~table.select(SIDES).filter(short).select(entry).to_series().to_numpy()
    return np.where(shuffled > 0, 1, 2 * short)


def _cut(sentences: pl.Series, random: np.random.Generator) -> pl.Series:
    """About half of each, to the end of a word. Some keep their last mark, as when one sentence of two is missing."""
    halves = []
    shares, marked = random.uniform(0.3, 0.65, len(sentences)), random.random(len(sentences)) < 0.1
    for sentence, share, keep in zip(sentences, shares.tolist(), marked, strict=True):
        words = sentence.split()
        half = " ".join(words[: round(len(words) * share) or 1]) if len(words) > 1 else sentence[: len(sentence) // 2]
        halves.append(half + sentence[-1] if keep and sentence[-1] in ".?!।" else half)
    return pl.Series(halves, dtype=pl.String)


def _features(real: Observations, decoy: Observations) -> tuple[Floats, Floats]:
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
    return features[0], features[1]
