"""Beam search behind one call: CTranslate2 for Transformers, and fairseq's generator for the rest."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from tulkki.models.model import CTRANSLATE2


class Batch(NamedTuple):
    sources: list[list[str]]
    longest: int  # pieces of output


class Found(NamedTuple):
    pieces: list[str]
    attention: list[list[float]]  # for each of them, a weight for each source piece


class Search(Protocol):
    def __call__(self, batches: list[Batch], attention: bool = False) -> list[Found]: ...


def searching(folder: Path, beam: int) -> AbstractContextManager[Search]:
    return (_ctranslate2 if (folder / CTRANSLATE2).is_dir() else _fairseq)(folder, beam)


@contextmanager
def _ctranslate2(folder: Path, beam: int) -> Iterator[Search]:
    import ctranslate2

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if re.fullmatch("[1-9][0-9]*", limit := os.environ.get("OMP_NUM_THREADS", "")):
        cores = int(limit)
    # A batch on each core, rather than all cores on each batch: no thread waits for another, even on a busy machine.
    translator = ctranslate2.Translator(
        str(folder / CTRANSLATE2),
        inter_threads=cores,
        intra_threads=1,
        max_queued_batches=-1,
    )

    def search(batches: list[Batch], attention: bool = False) -> list[Found]:
        options = {"beam_size": beam, "disable_unk": True, "return_attention": attention, "asynchronous": True}
        started = [
            translator.translate_batch(each.sources, max_decoding_length=each.longest, **options) for each in batches
        ]
        results = (each.result() for batch in started for each in batch)
        return [Found(each.hypotheses[0], each.attention[0] if attention else []) for each in results]

    yield search


@contextmanager
def _fairseq(folder: Path, beam: int) -> Iterator[Search]:
    from tulkki.models import fairseq

    with fairseq.running("decode", folder) as decoder:

        def search(batches: list[Batch], attention: bool = False) -> list[Found]:
            assert decoder.stdin and decoder.stdout
            found = []
            for batch in batches:
                print(
                    json.dumps(batch._asdict() | {"beam": beam, "attention": attention}), file=decoder.stdin, flush=True
                )
                if not (answer := decoder.stdout.readline()):
                    raise EOFError
                found += [Found(*each) for each in json.loads(answer)]
            return found

        yield search
