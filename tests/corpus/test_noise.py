"""The filters on real text."""

import gzip
import random

import pytest

from tulkki.corpus import sources, spelling
from tulkki.corpus.normalise import normalise
from tulkki.corpus.summary import Summary
from tulkki.languages import Pair
from tulkki.settings.sources import Source


def flores(folder, code, part):
    sides = ((folder / "flores200" / f"{name}.{part}").read_text().splitlines() for name in ("eng_Latn", code))
    return list(zip(*sides, strict=True))


@pytest.mark.parametrize(
    ("own", "neighbour"), [("fin_Latn", "est_Latn"), ("uzn_Latn", "tur_Latn"), ("asm_Beng", "ben_Beng")]
)
def test_a_small_corpus_keeps_its_good_pairs_and_loses_its_noise(desk, public_data, own, neighbour):
    pairs = flores(public_data, own, "dev") + flores(public_data, own, "devtest")
    random.Random(7).shuffle(pairs)
    noise = [(pairs[row][0], pairs[row + 1][1]) for row in range(50)]
    noise += [(a, a) for a, _ in pairs[51:100]]
    noise += [(a, " ".join(b.split()[: len(b.split()) // 2])) for a, b in pairs[100:150]]
    noise += flores(public_data, neighbour, "dev")[:50]
    good = pairs[200:]
    desk(f"en-{neighbour}").give(flores(public_data, neighbour, "devtest"))
    built = desk(f"en-{own}").give(good + noise).build()
    kept = [int(origin.rsplit(":")[-1].split()[-1]) for *_, origin in built.rows("train", "origin")]
    assert sum(line <= len(good) for line in kept) >= 0.98 * len(good)
    assert sum(line > len(good) for line in kept) <= 0.1 * len(noise)


def test_short_labels_that_are_cut_do_not_pass_for_a_dictionarys_entries(desk, public_data):
    folder = public_data / "software" / "fi"
    pairs = sources.read([folder], Pair("en", "fi"), Source(path=str(folder))).select("first", "second").rows()
    pairs = random.Random(7).sample(sorted(dict(pairs).items()), 3000)
    labels = [
        pair for pair in pairs if all(len(side.split()) == 3 and side.replace(" ", "").isalpha() for side in pair)
    ]
    cut = [(first, second.split()[0]) for first, second in labels[:40]]
    reasons = desk().give([pair for pair in pairs if pair not in labels[:40]] + cut).build().reasons
    assert sum(reasons.get(pair) == "cut short" for pair in cut) >= len(cut) / 2


def test_a_conjunct_ra_is_no_evidence_of_bengali(workspace, desk, public_data):
    with gzip.open(public_data / "bible" / "en-as.train.tsv.gz", "rt") as file:
        verses = [line.rstrip("\n").split("\t") for line in file if "্র" in line][:500]
    assert not any("্র" in verse for verse in normalise([b for _, b in verses], spelling.rules(workspace, "as")))
    assert not [reason for reason in desk("en-as").give(verses).build().reasons.values() if "language" in reason]


def test_real_tokenised_text_is_flagged(desk, public_data):
    source = f"sources: [{{path: [{public_data}/xwmt/en-uz.en, {public_data}/xwmt/en-uz.uz]}}]"
    assert "already tokenised" in Summary.load(desk("en-uz").settle(source).build().folder).notes[0]
