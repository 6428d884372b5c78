import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus.families import families
from tulkki.corpus.summary import Summary
from tulkki.errors import UserError


def test_either_side_of_a_test_pair_removes_a_training_pair(desk):
    test = [("The cat sleeps.", "Kissa nukkuu."), ("It rains today.", "Tänään  sataa.")]
    leaks = [("the CAT sleeps", "Katti uinuu."), ("Rain is falling today.", "Tänään sataa!")]
    built = desk().give([*leaks, ("The dog barks.", "Koira haukkuu.")], test=test).build()
    assert built.reasons == dict.fromkeys(leaks, "held out: test own")
    assert built.rows("tests/own") == test, "references are stored untouched"
    assert {each.name: each.removed for each in Summary.load(built.folder).held_out} == {"dev": 0, "test own": 2}


def test_the_report_gives_length_and_near_duplicates(desk):
    train = [("These are the files to be moved", "Nämä tiedostot siirretään")]
    built = desk().give(train, test=[("These are the files to be copied", "Nämä tiedostot kopioidaan")]).build()
    test = Summary.load(built.folder).held_out[-1]
    assert (test.sentences, test.mean_words, test.near_duplicates) == (1, 7, 1)


def test_carving_keeps_near_duplicates_together(desk, invented):
    ends = [("copied", "kopioitu"), ("moved", "siirretty")]
    pairs = [(f"{a[:-1]} {x}.", f"{b[:-1]} {y}.") for a, b in invented(200) for x, y in ends]
    built = desk().give(pairs, carve=True).build()
    train, dev, test = ({a.rsplit(" ", 1)[0] for a, _ in built.rows(part)} for part in ("train", "dev", "tests/carved"))
    assert dev and test
    assert not (train & dev or train & test or dev & test)


def test_growth_moves_no_sentence(desk, invented):
    pair = desk().give(invented(400), carve=True).build()
    train, dev, tests = set(pair.rows("train")), pair.rows("dev"), pair.corpus.tests
    pair.give(invented(500), carve=True).build()
    assert (pair.rows("dev"), pair.corpus.tests) == (dev, tests)
    assert train < set(pair.rows("train"))
    assert "100 new, 0 gone" in pair.corpus.change


def test_pairs_that_share_their_english_hold_out_the_same(desk, invented):
    pairs = invented(150)
    one, other = desk().give(pairs, carve=True).build(), desk("en-de").give(pairs[::-1], carve=True).build()
    assert one.rows("tests/carved") == other.rows("tests/carved")


def test_a_carved_file_is_the_users(workspace, desk, invented):
    pairs = invented(100)
    pair = desk().give(pairs, carve=True).build()
    moved = pair.rows("train")[0]
    (workspace.corpora / "en-fi.test.tsv").write_text("\t".join(moved) + "\n", encoding="utf-8")
    assert pair.build().rows("tests/carved") == [moved]
    assert moved not in pair.rows("train")
    (workspace.corpora / "en-fi.test.tsv").write_text("no tab\n")
    with pytest.raises(UserError, match=r"en-fi\.test\.tsv, line 1"):
        pair.build()


def test_a_pair_may_hold_only_a_test_set(desk):
    pair = desk()
    corpus = pair.settle(f"tests: {{own: {pair.text('test', [('Hello.', 'Hei.')])}}}").build().corpus
    assert (corpus.train_pairs, list(corpus.tests)) == (0, ["own"])


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), min_size=5, max_size=7), min_size=1, max_size=8), st.data())
def test_a_sentence_with_one_word_changed_is_in_the_same_family(sentences, data):
    changed = sentences[0].copy()
    changed[data.draw(st.integers(0, 4))] = "z"
    labels = families(pl.Series([" ".join(words) for words in (*sentences, changed, "stuvw")]))
    assert labels[-2] == labels[0] != labels[-1]
