"""`--parent auto`: chooses the direction that a child starts from."""

import polars as pl

from tulkki.corpus import text
from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.progress import say
from tulkki.workspace import Workspace

MOST_SENTENCES = 200_000


def closest(workspace: Workspace, child: Direction) -> Direction:
    """Of the larger corpora that share a language with the child, the one that holds most of the child's text."""
    found = {}
    size, ours = _features(workspace, child)
    for candidate in (Direction(*each) for pair in workspace.pairs() for each in (pair, pair[::-1])):
        shares_a_side = (candidate.source == child.source) != (candidate.target == child.target)
        try:
            if shares_a_side and workspace.pair_file(candidate.pair).sources:
                pairs, theirs = _features(workspace, candidate)
                if pairs > size:
                    found[candidate] = pairs, [_held(*sides) for sides in zip(ours, theirs, strict=True)]
        except UserError as error:
            say(f"{candidate} cannot be the parent. {error}")
    if not found:
        raise UserError(f"No larger corpus here shares a language with {child}. Add one, or leave --parent out.")
    ranked = sorted(found, key=lambda candidate: -sum(found[candidate][1]))
    say(f"{ranked[0]} is the parent, because it has the most of {child}'s words and pairs of words:")
    for candidate in ranked:
        pairs, (source, target) = found[candidate]
        say(f"  {candidate}: {source:.0%} of the source's and {target:.0%} of the target's, in {pairs:,} pairs")
    return ranked[0]


def _features(workspace: Workspace, direction: Direction) -> tuple[int, list[pl.Series]]:
    """The corpus's size, and for each side the hashes of its words and of its pairs of neighbouring words."""
    corpus = build(workspace, direction.pair)
    table = pl.read_parquet(corpus.folder(workspace) / "train.parquet", columns=list(direction.columns), glob=False)
    sides = []
    for column in direction.columns:
        sample = table[column].gather_every(len(table) // MOST_SENTENCES + 1)
        words = text.words(text.masked(sample)).str.split(" ").explode(empty_as_null=False)
        sides.append(pl.concat([words.hash(), words.hash(1) ^ words.shift().hash(2)]))
    return corpus.train_pairs, sides


def _held(ours: pl.Series, theirs: pl.Series) -> float:
    return int(ours.is_in(theirs.unique().implode()).sum()) / max(1, len(ours))
