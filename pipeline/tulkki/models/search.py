"""Beam search behind one call: CTranslate2 for a Transformer, and fairseq's generator for the rest."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tulkki.models.model import CTRANSLATE2


class Batch(NamedTuple):
    sources: list[list[str]]
    longest: int  # pieces of output


class Settings(NamedTuple):
    beam: int
    best: int  # how many translations of each source
    attention: bool
    unknown: bool  # whether it may write <unk>


class Found(NamedTuple):
    pieces: list[str]
    log_probability: float  # of the pieces and EOS
    attention: list[list[float]]  # for each piece, a weight for each source piece


# Gives each source its translations, best first.
Search = Callable[[list[Batch]], list[list[Found]]]


def searching(folders: Sequence[Path], settings: Settings) -> AbstractContextManager[Search]:
    if len(folders) == 1 and (folders[0] / CTRANSLATE2).is_dir():
        return _ctranslate2(folders[0], settings)
    return _fairseq(folders, settings)


def _compute_type() -> str:
    """Without VNNI, an x86 processor sums int8 products in 16 bits, and the overflow changes translations."""
    features = cpu.read_text() if (cpu := Path("/proc/cpuinfo")).exists() else ""
    return "float32" if "sse" in features.split() and not re.search(r"avx(512)?_vnni\b", features) else "default"


@contextmanager
def _ctranslate2(folder: Path, settings: Settings) -> Iterator[Search]:
    import ctranslate2

    cores = os.process_cpu_count() or 1
    if re.fullmatch("[1-9][0-9]*", limit := os.environ.get("OMP_NUM_THREADS", "")):
        cores = int(limit)
    # A batch on each core, rather than all cores on each batch: no thread waits for another, even on a busy machine.
    translator = ctranslate2.Translator(
        str(folder / CTRANSLATE2),
        compute_type=_compute_type(),
        inter_threads=cores,
        intra_threads=1,
        max_queued_batches=-1,
    )
    options = {"beam_size": settings.beam, "num_hypotheses": settings.best, "disable_unk": not settings.unknown}
    options |= {"return_scores": True, "return_attention": settings.attention, "asynchronous": True}

    def found(result: Any) -> list[Found]:
        attention = result.attention or [[]] * len(result.hypotheses)
        # Its scores are means over the pieces and EOS.
        rows = zip(result.hypotheses, result.scores, attention, strict=True)
        return [Found(pieces, score * (len(pieces) + 1), weights[: len(pieces)]) for pieces, score, weights in rows]

    def search(batches: list[Batch]) -> list[list[Found]]:
        started = [
            translator.translate_batch(each.sources, max_decoding_length=each.longest, **options) for each in batches
        ]
        return [found(each.result()) for batch in started for each in batch]

    yield search


@contextmanager
def _fairseq(folders: Sequence[Path], settings: Settings) -> Iterator[Search]:
    from tulkki.models import fairseq

    with fairseq.running("decode", *folders) as decoder:

        def search(batches: list[Batch]) -> list[list[Found]]:
            assert decoder.stdin and decoder.stdout
            found = []
            for batch in batches:
                print(json.dumps(batch._asdict() | settings._asdict()), file=decoder.stdin, flush=True)
                if not (answer := decoder.stdout.readline()):
                    raise EOFError
                found += [[Found(*each) for each in candidates] for candidates in json.loads(answer)]
            return found

        yield search
