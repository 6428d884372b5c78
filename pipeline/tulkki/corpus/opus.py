"""OPUS: which corpora exist for a pair, and which of them suit it."""

import json
import os
import re
from dataclasses import dataclass
from itertools import product
from urllib.parse import urlencode

from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.settings.base import suggestion

API = "https://opus.nlpl.eu/opusapi/"
ENOUGH_CURATED_PAIRS = 100_000
MOST_PAIRS = 1_000_000
MOST_CRAWL_KILOBYTES = 200_000
# OPUS matches codes exactly, and files some corpora under one that Tulkki takes for another's spelling.
_ALSO_UNDER = {"fil": "tl", "zh": "cmn", "ak": "tw", "ku": "kmr", "fa": "pes", "sw": "swh"}

# What is not named here counts as curated: people translated it, and its alignment follows their documents.
_KINDS = {
    "test sets": r"WMT-News|tico-19|FLORES.*|NTREX.*",
    "names": r"XLEnt|.*WikiTitles",
    "repeat": r"Multi(CCAligned|HPLT|ParaCrawl|MaCoCu)",
    "crawl": r"CC.*|NLLB|(Doc)?HPLT|J?ParaCrawl.*|MaCoCu|WikiMatrix|Samanantar|Anuvaad|OpenSubtitles|GoURMET",
}


@dataclass(frozen=True)
class Listing:
    name: str
    pairs: int
    kilobytes: int
    url: str

    @property
    def kind(self) -> str:
        return next((kind for kind, names in _KINDS.items() if re.fullmatch(names, self.name, re.I)), "curated")


def available(pair: Pair) -> list[Listing]:
    """Curated corpora first, and the larger first within each kind."""
    corpora: dict[str, Listing] = {}
    for codes in product(*(filter(None, (code, _ALSO_UNDER.get(code))) for code in pair)):
        corpora = _listed(*sorted(codes)) | corpora
    if not corpora:
        raise UserError(
            f"OPUS sent an empty list: it has no corpora for {pair}. Try again later, or add your own text."
        )
    return sorted(corpora.values(), key=lambda corpus: (corpus.kind != "curated", -corpus.pairs, corpus.name))


def _listed(source: str, target: str) -> dict[str, Listing]:
    from tulkki.corpus import web

    query = urlencode({"source": source, "target": target, "preprocessing": "moses", "version": "latest"})
    answer = web.content(f"{os.environ.get('TULKKI_OPUS_API') or API}?{query}")
    try:
        entries = [entry for entry in json.loads(answer)["corpora"] if not entry["url"].endswith(".strict.txt.zip")]
        # Where a corpus is listed twice, its latest version comes last and stays.
        entries.sort(key=lambda entry: str(entry.get("latest")) == "True")
        return {
            entry["corpus"]: Listing(
                entry["corpus"], int(entry.get("alignment_pairs") or 0), int(entry.get("size") or 0), entry["url"]
            )
            for entry in entries
            if entry["corpus"] and entry.get("preprocessing", "moses") == "moses"
        }
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError("OPUS answered with something other than its list of corpora. Try again later.") from error


def named(corpora: list[Listing], pair: Pair, name: str) -> Listing:
    for corpus in corpora:
        if corpus.name.casefold() == name.casefold():
            return corpus
    raise UserError(f"OPUS has no corpus {name!r} for {pair}. {suggestion(name, [c.name for c in corpora])}")


def find(pair: Pair, name: str) -> Listing:
    return named(available(pair), pair, name)


def choose(corpora: list[Listing], pair: Pair, names: list[str]) -> list[str]:
    """The named corpora as OPUS spells them; or, with no names, the suitable ones."""
    chosen = [named(corpora, pair, name) for name in names] or suitable(corpora)
    if not chosen:
        raise UserError(f"Nothing in OPUS suits a small corpus. Name one of: {', '.join(c.name for c in corpora)}.")
    return list(dict.fromkeys(corpus.name for corpus in chosen))


def suitable(corpora: list[Listing]) -> list[Listing]:
    """Curated corpora, the smallest first for the sake of variety; and crawls only while there is too little."""
    chosen: list[Listing] = []
    for kind, enough in (("curated", MOST_PAIRS), ("crawl", ENOUGH_CURATED_PAIRS)):
        for corpus in sorted(corpora, key=lambda corpus: corpus.pairs):
            total = sum(taken.pairs for taken in chosen)
            fits = total + corpus.pairs <= MOST_PAIRS or (
                total < ENOUGH_CURATED_PAIRS and corpus.kilobytes <= MOST_CRAWL_KILOBYTES
            )
            if corpus.kind == kind and total < enough and fits:
                chosen.append(corpus)
    return [corpus for corpus in corpora if corpus in chosen]
