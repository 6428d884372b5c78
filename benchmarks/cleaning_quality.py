"""Mixes 10% of known noise into real text, and counts what Tulkki and OpusFilter keep.

python benchmarks/cleaning_quality.py DATA [--opusfilter PYTHON] [--seeds N ...]
"""

import argparse
import contextlib
import gzip
import io
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import cleaning_peer as peer
import polars as pl
import regex

from tulkki.corpus import sources
from tulkki.corpus.build import build
from tulkki.languages import Pair
from tulkki.settings.sources import Source
from tulkki.workspace import Workspace

Pairs = list[tuple[str, str]]
KINDS = ("shuffled", "neighbour", "copied", "cut")
NEIGHBOURS = {"fi": "et", "uz": "tr", "as": "bn"}
FLORES = {"fi": "fin_Latn", "et": "est_Latn", "uz": "uzn_Latn", "tr": "tur_Latn", "as": "asm_Beng", "bn": "ben_Beng"}
# A name, a language, its texts, its neighbour's texts, and a size.
CORPORA = [
    ("Finnish, Tatoeba", "fi", "tatoeba", "flores software", None),
    ("Finnish, Tatoeba", "fi", "tatoeba", "flores software", 3000),
    ("Finnish, news and wiki", "fi", "flores wmt", "flores", 3000),
    ("Uzbek, news and wiki", "uz", "flores xwmt", "flores", 3000),
    ("Assamese, Bible", "as", "bible", "bible", None),
    ("Assamese, Bible", "as", "bible", "bible", 3000),
    ("Assamese, wiki", "as", "flores", "flores", None),
    ("Finnish, interface", "fi", "software", "software", 3000),
    ("Uzbek, interface", "uz", "software", "tatoeba", 3000),
    ("Assamese, interface", "as", "software", "tatoeba", 3000),
]


def lines(path: Path) -> list[str]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return content.decode().removesuffix("\n").split("\n")


def load(data: Path, text: str, language: str) -> Pairs:
    if text == "software":
        folder = data / "software" / language
        return sources.read([folder], Pair("en", language), Source(path=str(folder))).select("first", "second").rows()
    if text in ("tatoeba", "bible"):
        return [(a, b) for a, b in (line.split("\t") for line in lines(data / text / f"en-{language}.train.tsv.gz"))]
    stems = {
        "flores": [(f"flores200/eng_Latn.{p}", f"flores200/{FLORES.get(language)}.{p}") for p in ("dev", "devtest")],
        "wmt": [("wmt/newstest2015.en", "wmt/newstest2015.fi")],
        "xwmt": [("xwmt/en-uz.en", "xwmt/en-uz.uz")],
    }
    return [pair for a, b in stems[text] for pair in zip(lines(data / a), lines(data / b), strict=True)]


def good_pairs(data: Path, texts: str, language: str) -> Pairs:
    """Real pairs count as good, but for repeats, copies and those with no word on a side, which are not."""
    found = {}
    for pair in (pair for text in texts.split() for pair in load(data, text, language)):
        first, second = key = tuple(regex.sub(r"[^\p{L}\p{M}\p{N}]+", "", side.lower()) for side in pair)
        if first != second and all(regex.search(r"[\p{L}\p{M}]{2}", side) for side in pair):
            found.setdefault(key, (" ".join(pair[0].split()), " ".join(pair[1].split())))
    return list(found.values())


def halved(sentence: str) -> str:
    words = sentence.split()
    return " ".join(words[: len(words) // 2]) if len(words) > 1 else sentence[: len(sentence) // 2]


def mix(good: Pairs, foreign: Pairs, size: int | None, chance: random.Random) -> list[tuple[str, str, str]]:
    """Noise is made of pairs that are then left out, so that none has its true twin in the corpus."""
    good = chance.sample(good, min(size or len(good), len(good)))
    each = len(good) // 40
    shuffled, copied, cut = (good[part * each : (part + 1) * each] for part in range(3))
    rows = [(*pair, "good") for pair in good[4 * each :]]
    rows += [(a, shuffled[number - 1][1], "shuffled") for number, (a, _) in enumerate(shuffled)]
    rows += [(*pair, "neighbour") for pair in chance.sample(foreign, each)]
    rows += [(a, a, "copied") for a, _ in copied]
    rows += [(a, halved(b), "cut") for a, b in cut]
    chance.shuffle(rows)
    return rows


def write(path: Path, pairs: Pairs) -> None:
    """As two aligned files, which no reader has to guess about."""
    for suffix, side in zip((".1", ".2"), zip(*pairs, strict=True), strict=True):
        path.with_suffix(suffix).write_text("".join(f"{line}\n" for line in side), encoding="utf-8")


def tulkki_keeps(folder: Path, pairs: Pairs, language: str, neighbour: Pairs | None) -> list[bool]:
    workspace = Workspace.create(folder)

    def source(name: str, text: Pairs, code: str) -> str:
        write(folder / name, text)
        return f"{{path: [{name}.1, {name}.2], columns: [en, {code}]}}"

    # Given held-out sets, nothing is carved.
    held = source("held", [("zzz", "zzzz")], language)
    settings = f"sources: [{source('text', pairs, language)}]\ndev: {held}\ntests: {{none: {held}}}\n"
    (workspace.corpora / f"en-{language}.yaml").write_text(settings)
    if neighbour:
        code = NEIGHBOURS[language]
        (workspace.corpora / f"en-{code}.yaml").write_text(f"sources: [{source('other', neighbour, code)}]\n")
    with contextlib.redirect_stderr(io.StringIO()):
        corpus = build(workspace, Pair("en", language))
    origins = pl.read_parquet(corpus.folder(workspace) / "train.parquet")["origin"]
    kept = set(origins.str.extract(r"(\d+)$").cast(int))
    return [line in kept for line in range(1, len(pairs) + 1)]


def opusfilter_keeps(folder: Path, pairs: Pairs, language: str, python: Path) -> list[bool]:
    subprocess.run(peer.prepare(python, pairs, language, folder), check=True, capture_output=True)
    kept = peer.kept(folder)
    return [pair in kept for pair in pairs]


def figures(counts: Counter[tuple[str, bool]]) -> str:
    def share(kinds: tuple[str, ...], kept: bool) -> float:
        return sum(counts[kind, kept] for kind in kinds) / sum(
            counts[kind, True] + counts[kind, False] for kind in kinds
        )

    shares = [share(("good",), True), share(KINDS, False), *(share((kind,), False) for kind in KINDS)]
    return " | ".join(f"{100 * each:.1f}" for each in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--opusfilter", type=Path, metavar="PYTHON", help="a Python that has OpusFilter")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--alone", action="store_true", help="leave the neighbouring language out of the workspace")
    parser.add_argument("--only", default="", help="the corpora whose name matches this")
    options = parser.parse_args()
    print("| Corpus | Pairs | Cleaner | Good kept | Noise dropped | Shuffled | Neighbour | Copied | Cut |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    for name, language, texts, neighbour_texts, size in CORPORA:
        if not regex.search(options.only, f"{name} {size}"):
            continue
        good = good_pairs(options.data, texts, language)
        foreign = good_pairs(options.data, neighbour_texts, NEIGHBOURS[language])
        results: dict[str, Counter[tuple[str, bool]]] = {}
        for seed in options.seeds:
            chance = random.Random(seed)
            # The workspace holds one half of the neighbour's text, and the noise comes from the other.
            chance.shuffle(foreign)
            rows = mix(good, foreign[::2], size, chance)
            pairs = [(first, second) for first, second, _ in rows]
            with tempfile.TemporaryDirectory() as folder:
                known = None if options.alone else foreign[1::2]
                verdicts = {"Tulkki": tulkki_keeps(Path(folder, "tulkki"), pairs, language, known)}
                if options.opusfilter:
                    verdicts["OpusFilter"] = opusfilter_keeps(Path(folder, "peer"), pairs, language, options.opusfilter)
            for cleaner, kept in verdicts.items():
                results.setdefault(cleaner, Counter()).update(zip((kind for *_, kind in rows), kept, strict=True))
        for cleaner, counts in results.items():
            print(f"| {name} | {len(pairs):,} | {cleaner} | {figures(counts)} |", flush=True)


if __name__ == "__main__":
    main()
