"""Pairs that other systems write: back-translations of the target's text, and a teacher's translations."""

from collections.abc import Mapping

import polars as pl

from tulkki.corpus import monolingual, spelling
from tulkki.corpus.normalise import normalise
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.runs import Run
from tulkki.models.serving import translations
from tulkki.models.text import Text, without_held_out
from tulkki.models.translate import PLAIN, Request
from tulkki.models.vocabulary import SYNTHETIC
from tulkki.progress import bar, say
from tulkki.settings.systems import System
from tulkki.store import Job
from tulkki.workspace import Workspace

VERSION = 1
# Each is kept by itself, so a killed run resumes, and text that is added at the end costs only its own translation.
CHUNK = 10_000
GREEDY = Request(beam=1)
LEAST_AGREEMENT = 20  # chrF between a sentence and its round trip


def texts(
    workspace: Workspace, system: System, corpus: Corpus, real: Text, used: Mapping[str, Run], protect: list[Pair]
) -> list[Text]:
    """A system's synthetic text, in its first direction."""
    (source, target), folder, made = system.direction, corpus.folder(workspace), []
    if system.back_translator:
        originals = monolingual.sentences(folder, target)
        sources = _translated(workspace, used[system.back_translator], originals, GREEDY)
        pairs = pl.DataFrame({source: sources, target: originals})
        if system.round_trip:
            pairs = pairs.filter(_agree(originals, _translated(workspace, used[system.round_trip], sources, GREEDY)))
        made.append((system.back_translator, len(originals), pairs.with_columns(tags=pl.lit(SYNTHETIC))))
    if system.teacher:
        originals = pl.concat([real.train[source], monolingual.sentences(folder, source)]).unique(maintain_order=True)
        pairs = pl.DataFrame(
            {source: originals, target: _translated(workspace, used[system.teacher], originals, PLAIN)}
        )
        # The student is to write as the teacher does, so nothing marks these.
        made.append((system.teacher, len(originals), pairs.with_columns(tags=pl.lit(""))))
    found = []
    for writer, count, pairs in made:
        pairs = pairs.filter(pl.col(source) != "", pl.col(target) != "", pl.col(source) != pl.col(target))
        # A good translation of some other sentence can be a held-out one.
        pairs = without_held_out(workspace, pairs, system.direction, protect)
        if pairs.is_empty():
            raise UserError(f"None of the {count:,} sentences that {writer} translated is fit to train {system.id} on.")
        say(f"{system.id} gets {len(pairs):,} synthetic pairs, of the {count:,} that {writer} translated.")
        train = pairs.with_columns(weight=1.0).select(real.train.columns)
        found.append(Text(system.direction, train, real.dev.clear(), synthetic=True))
    return found


def _translated(workspace: Workspace, run: Run, lines: pl.Series, request: Request) -> pl.Series:
    found: list[str] = []
    with bar(f"Translating with {run.direction}/{run.system}", len(lines)) as update:
        for start in range(0, len(lines), CHUNK):
            chunk = lines.slice(start, CHUNK).to_list()

            def make(job: Job, chunk: list[str] = chunk) -> None:
                outputs = list(translations(workspace, run, chunk, request))
                pl.DataFrame({"text": outputs}).write_parquet(job.out / "text.parquet")

            key = {"model": run.model, "direction": str(run.direction), "beam": request.beam, "lines": chunk}
            folder = workspace.cache.ensure("translations", VERSION, key, make)
            found += pl.read_parquet(folder / "text.parquet", glob=False)["text"].to_list()
            update(len(found), f"{len(found):,} sentences")
    return pl.Series(normalise(found, spelling.rules(workspace, run.direction.target)), dtype=pl.String)


def _agree(originals: pl.Series, returned: pl.Series) -> list[bool]:
    from sacrebleu import CHRF

    chrf = CHRF()
    return [chrf.sentence_score(a, [b]).score >= LEAST_AGREEMENT for a, b in zip(returned, originals, strict=True)]
