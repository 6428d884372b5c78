"""Figures and marks in words, the same in the terminal, on pages and in papers' tables."""

from statistics import fmean
from typing import NamedTuple

from tulkki.leaderboard.board import SMALL_TEST, Entry, Gain, Row, Table
from tulkki.leaderboard.bootstrap import SIGNIFICANCE
from tulkki.leaderboard.events import Totals
from tulkki.models.runs import Run

LEGEND = "Systems that a paired bootstrap on BLEU cannot tell apart share a rank. * marks a gap with p < 0.05."


class Mark(NamedTuple):
    label: str
    meaning: str
    warning: bool = False


def table_marks(table: Table) -> list[Mark]:
    marks = []
    if table.small:
        marks.append(Mark("small test set", f"With under {SMALL_TEST} sentences, only wide gaps are real.", True))
    if table.tokenised:
        marks.append(Mark("tokenised", "The test set is tokenised, so scores do not compare with others'.", True))
    if table.private:
        marks.append(Mark("private", "The test set's sentences are not published."))
    return marks


KINDS = {
    "baseline": Mark("baseline", "Copies the source."),
    "submitted": Mark("outside", "Submitted output. What the system was trained on is unknown."),
    "command": Mark("outside command", "Another program's output. What it was trained on is unknown."),
    "pivot": Mark("pivot", "Two systems in a chain. Pairs, time and size are their sums."),
    "ensemble": Mark("ensemble", "Models that translate together. Time and size are their sums."),
}


def entry_marks(table: Table, entry: Entry) -> list[Mark]:
    run = entry.run
    # One model with a reranker is an ensemble only in the YAML.
    single = run and entry.kind == "ensemble" and len(run.uses) == 1
    marks = [KINDS[entry.kind]] if entry.kind in KINDS and not single else []
    if entry.kind == "baseline" and table.baseline not in (None, entry.name):
        # A paper's table must not seem to have two baselines.
        marks = [Mark("untranslated", KINDS["baseline"].meaning)]
    if run and not run.outside and entry.rows[0].outside:
        marks.append(Mark("partly outside", "It runs an outside command, whose training text is unknown."))
    if run and run.settings.get("rerank"):
        marks.append(Mark("reranked", "Its candidates are reordered, with a language model among the features."))
    if run and run.zero_shot:
        marks += [
            Mark("zero-shot", "A multilingual model that saw no pairs of this direction."),
            _language(table, entry),
        ]
    elif run and run.trained_on:
        marks.append(Mark("multilingual", "One model for several directions. Its pairs are those of them all."))
    if entry.spread:
        marks.append(Mark(f"{len(entry.rows)} seeds", "The mean of the seeds ± their standard deviation."))
    if entry.seen:
        effect = (
            "That could change its place, so it has no rank." if entry.leaked else "They earn too little to matter."
        )
        meaning = f"It or an ancestor was trained on {entry.seen:,} of the test sentences. {effect}"
        marks.append(Mark(f"saw {entry.seen:,}", meaning, entry.leaked))
    # Near zero, BLEU can rank a stream of common words above the source.
    copies = [each.mean["chrf"] for each in table.entries if each.kind == "baseline" and each is not entry]
    if copies and entry.mean["chrf"] <= copies[0]:
        marks.append(Mark("no better than copy", "Its chrF++ is not above that of the untranslated source.", True))
    if entry.rows[0].stale:
        marks.append(Mark("stale", "Its training text has changed since it was trained.", True))
    return marks


def _language(table: Table, entry: Entry) -> Mark:
    shares = [share for row in entry.rows if (share := table.wrong_language(row)) is not None]
    if len(shares) < len(entry.rows):
        return Mark("language unchecked", "There is too little to tell which language its output is in.", True)
    meaning = "This share of its sentences is in another language than the target."
    return Mark(f"{fmean(shares):.0%} wrong language", meaning, fmean(shares) >= 0.05)


def made_of(run: Run) -> str:
    """A few words on how a system was made. An outside command's words may hold a key, and are never shown."""
    if run.outside:
        return ""
    if not run.trained:
        return (" → " if run.recipe == "pivot" else " + ").join(run.uses)
    return run.recipe + (f", from {run.parent}" if run.parent else "")


def marks_in(table: Table) -> list[Mark]:
    """Each mark that a table shows, once."""
    return list(
        dict.fromkeys(table_marks(table) + [mark for entry in table.entries for mark in entry_marks(table, entry)])
    )


def signatures(table: Table) -> list[str]:
    """Usually one line a metric. There are more where sacreBLEU was upgraded between two scores."""
    measures = [row.score.measures for row in table.rows]
    lines = [f"BLEU|{each.signature}" for each in measures]
    lines += [f"chrF2++|{each.chrf_signature}" for each in measures]
    lines += [f"TER|{each.ter_signature}" for each in measures]
    lines += [f"Spelling of outputs and references: {each.spelling}" for each in measures]
    caution = "Moses-tokenised BLEU, only for comparing with older work"
    lines += [f"{caution}: {row.moses.signature}" for row in table.rows if row.moses]
    return list(dict.fromkeys(lines))


def plain(row: Row) -> Totals | None:
    """The scores with spelling as written, where they differ at two decimals."""
    measures = row.score.measures
    return measures.plain if measures.plain and totals(measures.plain) != totals(measures) else None


def totals(scores: Totals) -> str:
    return f"BLEU {scores.bleu:.2f}, chrF++ {scores.chrf:.2f}, TER {scores.ter:.2f}"


def footnotes(table: Table) -> list[str]:
    notes = []
    if any(entry.over_no_parent for entry in table.entries):
        notes.append("Alone is the same recipe and units with no parent, no other direction and no synthetic text.")
    if any(entry.spread for entry in table.entries):
        notes.append(
            "± is the standard deviation over seeds. Intervals and p-values cover the choice of sentences only."
        )
    if written := [(row.score.system, each) for row in table.rows if (each := plain(row))]:
        figures = "; ".join(f"{name} {each.bleu:.2f}/{each.chrf:.2f}/{each.ter:.2f}" for name, each in written)
        notes.append(f"Plain sacreBLEU, with spelling as written (BLEU/chrF++/TER): {figures}.")
    for row in table.rows:
        name, overlap = row.score.system, row.score.measures.overlap
        if row.leaked and overlap:
            rest = f" On the rest: {totals(overlap.unseen)}." if overlap.unseen else ""
            notes.append(f"{name} is not ranked: it saw {overlap.sentences:,} of the test sentences in training.{rest}")
    if table.outdated:
        notes.append(f"Scored only on an earlier version of this test set: {', '.join(table.outdated)}.")
    if table.lost:
        notes.append(
            f"Left out until `tulkki publish` scores them again, as files are missing: {', '.join(table.lost)}."
        )
    return notes


def score(entry: Entry, metric: str) -> str:
    return f"{entry.mean[metric]:.2f}" + (f" ± {entry.spread[metric]:.2f}" if entry.spread else "")


def gain(value: Gain | None) -> str:
    return f"{value.bleu:+.2f}{'*' if value.significant else ''}" if value else ""


def synthetic(entry: Entry) -> str:
    return f"{entry.own.synthetic_pairs:,}" if entry.own and entry.own.synthetic_pairs else ""


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size(parameters: int) -> str:
    return f"{parameters / 1e6:.1f}M" if parameters >= 100_000 else f"{parameters / 1e3:.0f}k"


def p_value(value: float) -> str:
    # Rounding must not carry a significant value up to the limit.
    shown = min(value, SIGNIFICANCE - 0.001) if value < SIGNIFICANCE else value
    return "p ≤ 0.001" if value <= 0.001 else f"p = {shown:.3f}"


def headline(table: Table) -> str:
    """Which system is best, and whether the gap is real."""
    ranked = [entry for entry in table.entries if entry.rank]
    top = [entry.name for entry in ranked if entry.rank == 1]
    if len(ranked) < 2:
        return "There is nothing to compare yet."
    gap = ranked[0].gain(ranked[1])
    points, chance = f"{gap.bleu:.2f} BLEU", p_value(gap.p_value)
    if len(top) == 1:
        return f"{top[0]} is best, {points} ahead of {gap.over}, and the gap is real ({chance})."
    if len(top) == 2:
        return f"{top[0]} and {top[1]} share first place: their gap of {points} could be chance ({chance})."
    return f"{len(top)} systems share first place, with {top[0]} highest: no gap divides them beyond chance."
