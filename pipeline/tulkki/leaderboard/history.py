"""A direction's scores over time, with a chart for each version of each test set."""

from dataclasses import dataclass
from datetime import UTC, datetime

from tulkki.leaderboard.board import Standings
from tulkki.leaderboard.charts import Chart, Point, Tick, line_chart
from tulkki.leaderboard.events import Score

DAY = 86_400


@dataclass(frozen=True)
class Period:
    test: str
    digest: str
    current: bool
    chart: Chart | None
    scores: list[tuple[Score, float | None]]  # newest first, each with its change in BLEU


def periods(standings: Standings) -> list[Period]:
    versions: dict[tuple[str, str], list[Score]] = {}
    for score in standings.scores:
        versions.setdefault((score.test, score.test_digest), []).append(score)
    current = {(table.test, table.digest) for table in standings.tables}
    found = [_period(standings, scores, version in current) for version, scores in reversed(versions.items())]
    return sorted(found, key=lambda period: not period.current)


def _period(standings: Standings, scores: list[Score], current: bool) -> Period:
    test, digest = scores[0].test, scores[0].test_digest
    lines: dict[str, list[Point]] = {}
    changes = []
    for score in scores:
        line, bleu = lines.setdefault(score.system, []), score.measures.bleu
        changes.append((score, bleu - line[-1].y if line else None))
        line.append(Point(score.time.timestamp(), bleu, f"{score.system}: {bleu:.2f}, {score.time:%Y-%m-%d %H:%M}"))
    events = [
        Tick(corpus.time.timestamp(), str(number))
        for number, corpus in enumerate(standings.corpora, 1)
        if test in corpus.tests and corpus.tests[test].digest == digest
    ]
    times = [score.time.timestamp() for score in scores] + [event.at for event in events]
    start, span = min(times), max(max(times) - min(times), 4)
    form = "%H:%M:%S" if span < 600 else "%H:%M" if span < DAY else "%d %b %H:%M" if span < 5 * DAY else "%d %b %Y"
    moments = [start + span * part / 2 for part in range(3)]
    ticks = [Tick(at, datetime.fromtimestamp(at, UTC).strftime(form)) for at in moments]
    ordered = dict(sorted(lines.items(), key=lambda item: -item[1][-1].y))
    return Period(test, digest, current, line_chart(ordered, ticks, events), changes[::-1])
