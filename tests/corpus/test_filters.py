import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus import clean, filters, language_model
from tulkki.corpus.spelling import Rules
from tulkki.corpus.summary import Summary
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.store import Job
from tulkki.workspace import Workspace

VERDICTS = {
    "en-fi": {
        ("It costs 1,000.5 euros.", "Se maksaa 1 000,5 euroa."): None,
        ("I have 3 cats.", "Minulla on kolme kissaa."): None,
        ("3", "kolme"): None,
        ("We meet at 5 pm.", "Tapaamme kello 17.00."): None,
        ("It was in 2020.", "Se oli vuonna 1987."): "numbers differ",
        ("Not even in our own house?", "Kotitalossammekaanko?"): None,
        ("Yes.", "Kyllä, ja sen lisäksi haluan sanoa vielä monta muutakin asiaa tästä."): "length ratio",
        ("Hello, %(name)s", "Hei, %(name)s"): None,
        ("Copy %s to %d", "Kopioi %2$d kohteeseen %1$s"): None,
        ("Delete %s", "Poista tiedosto"): "placeholders differ",
        ("Press <b>here</b>", "Paina <b>tästä</b>"): None,
        ("Read more", "Lue lisää</div>"): "tags differ",
        ("See https://example.org/en/2020/a-very-long-path-to-a-page", "Katso https://example.org/fi/1987"): None,
        ("Ctrl+S", "Ctrl+T"): "no words",
        ("OK, GO", "SELVÄ, MENE"): None,
        ("Mr Müller lives in Zürich.", "Herra Müller asuu Zürichissä."): None,
        ("I can not come tomorrow.", "Ma ei või homme külla tulla."): "wrong language: Estonian",
        ("Open the window.", "Open the window"): "untranslated",
        ("Nothing here.", ""): "empty",
        ("No, no, no, no!", "Ei, ei, ei, ei!"): None,
        ("He went to the shop today.", "Hän meni ja meni ja meni ja meni ja meni ja."): "repetition",
        ("Some data", "abcdefghij" * 9): "long word",
        ("A page. " * 200, "Sivu. " * 200 + "Loppu"): "too long",
        ("i have 3 CATS", "minulla on kolme kissaa!"): "duplicate",
    },
    "en-as": {
        ("In the year 2020", "২০২০ চনত"): None,
        ("2 million people came.", "২০ লাখ মানুহ আহিল।"): None,
        ("In the year 2021", "১৯৮৭ চনত"): "numbers differ",
        ("Source: { $originTitle }", "উৎস: { $originTitle }"): None,
        ("Open Firefox", "Firefox খোলক"): None,
        ("He is the son of the king.", "তেওঁ ৰজাৰ পুত্ৰ।"): None,
        ("The beloved son came.", "প্রিয় পুত্র আহিল।"): None,
        ("I will go to my house.", "আমি আমার বাড়িতে যাব।"): "wrong language: Bangla",
        ("Close the door now.", "Please shut that door."): "wrong script: Latin",
    },
    "en-uz": {
        ("I read a book.", "Men kitob oʻqidim."): None,
        ("The weather is good today.", "Bugun havo yaxshi."): None,
        ("We live in a big city.", "Biz katta shaharda yashaymiz."): None,
        ("This is not our house.", "Это не наш дом."): "wrong script: Cyrillic",
        ("The children are playing outside.", "Çocuklar dışarıda oynuyor."): "wrong language: Turkish",
    },
    "en-th": {("I like to eat rice with my friends every day. " * 2 + "Yes", "ฉันชอบกินข้าวกับเพื่อนทุกวัน" * 3): None},
}


@pytest.mark.parametrize("pair", VERDICTS)
def test_each_pair_is_kept_as_it_is_or_dropped_with_its_reason(desk, pair):
    built = desk(pair).give(list(VERDICTS[pair])).build()
    found = dict.fromkeys(built.rows("train")) | built.reasons
    spelled = {"প্রিয় পুত্র আহিল।": "প্ৰিয় পুত্ৰ আহিল।"}
    assert found == {(a.strip(), spelled.get(b, b)): reason for (a, b), reason in VERDICTS[pair].items()}


def test_cyrillic_uzbek_is_transliterated_and_kept(desk):
    built = desk("en-uz").give([("I read a book.", "Men kitob o'qidim."), ("Uzbekistan is big.", "Ўзбекистон катта.")])
    assert [second for _, second in built.build().rows("train")] == ["Men kitob oʻqidim.", "Oʻzbekiston katta."]


def test_tokenised_text_is_flagged(desk):
    spaced = [("Yes , it is so .", "Ha , o ’ shanday ."), ("He came .", "U keldi .")]
    built = desk("en-uz").give(spaced[:1], test=spaced[1:]).build()
    assert sum("already tokenised" in note for note in Summary.load(built.folder).notes) == 2
    assert built.corpus.tests["own"].tokenised


def test_shuffled_and_cut_pairs_go_and_the_rest_stay(desk, invented):
    good, other = invented(600), invented(30, seed=1)
    shuffled = [(other[row][0], other[row + 1][1]) for row in range(15)]
    cut = [(a, " ".join(b.split()[:3])) for a, b in other[16:]]
    reasons = desk().give(good + shuffled + cut).build().reasons
    assert {reasons.get(pair) for pair in shuffled} == {"misaligned"}
    assert all(pair in reasons for pair in cut)
    assert sum(pair in reasons for pair in good) <= 6


def test_the_order_of_rows_changes_no_verdict(desk, invented):
    pairs = invented(300) + [(a, b) for (a, _), (_, b) in zip(invented(9, 1), invented(9, 2), strict=True)]
    before = desk().give(pairs).build().reasons
    assert desk().give(pairs[::-1]).build().reasons == before


def in_other_letters(pairs):
    return [(a, b.lower().translate(str.maketrans("klmntaiuä", "prsvzyyaa")).capitalize()) for a, b in pairs]


def test_a_neighbour_is_told_once_the_workspace_has_it(desk, invented):
    foreign = in_other_letters(invented(4, seed=1))
    own = desk().give(invented(150) + foreign).build()
    assert "has not seen Estonian" in " ".join(Summary.load(own.folder).notes)
    first = own.corpus
    desk("en-et").give(in_other_letters(invented(150, seed=2)))
    assert own.build().corpus == first, "the record pins the language model"
    assert own.build(relearn=True).reasons == dict.fromkeys(foreign, "wrong language: Estonian")
    assert "has not seen" not in " ".join(Summary.load(own.folder).notes)


def test_a_setting_names_a_pretrained_model(workspace, desk, invented, monkeypatch):
    own, foreign = invented(100), in_other_letters(invented(100, seed=1))
    lines = {"eng_Latn": [a for a, _ in own], "fin_Latn": [b for _, b in own], "est_Latn": [b for _, b in foreign]}
    monkeypatch.setitem(language_model.SETTINGS, "epoch", 3)
    language_model.train(
        {code: pl.Series(each).str.to_lowercase() for code, each in lines.items()},
        Job(workspace.root, workspace.root, 0),
    )
    pair = desk().give(own + foreign[:2])

    def build_with(name):
        (workspace.root / "tulkki.yaml").write_text(f"format: 1\ncleaning: {{language_model: {name}}}\n")
        pair.workspace = Workspace(workspace.root)
        return pair.build()

    assert build_with("model.bin").reasons == dict.fromkeys(foreign[:2], "wrong language: Estonian")
    for name, message in (("absent.bin", "is missing"), ("lines.txt", "not a whole fastText model")):
        with pytest.raises(UserError, match=message):
            build_with(name)


def checked(pairs):
    raw = pl.DataFrame(pairs, schema={"first": pl.String, "second": pl.String}, orient="row").with_columns(origin=0)
    return clean.prepare(raw, Pair("en", "fi"), [Rules(), Rules()], [])


@given(st.integers(0, 10**9), st.sampled_from([" ", "\xa0", ".", ""]), st.sampled_from(["0123456789", "০১২৩৪৫৬৭৮৯"]))
def test_a_number_matches_itself_in_any_digits_and_grouping(number, gap, digits):
    local = f"{number:,}".replace(",", gap).translate(str.maketrans("0123456789", digits))
    assert checked([(f"Pay {number:,} now", f"Maksa {local} nyt")])["reason"].item() is None


@given(st.lists(st.lists(st.sampled_from("aab"), min_size=1, max_size=12), min_size=1, max_size=5))
def test_repetition_is_found_within_a_line_and_never_across_lines(lines):
    def stuck(words):
        return any(
            words[start : start + 4 * size] == words[start : start + size] * 4
            for size in range(1, 4)
            for start in range(len(words) - 4 * size + 1)
        )

    table = pl.DataFrame({"first_words": "one", "second_words": [" ".join(words) for words in lines]})
    assert filters.repetition(table.with_columns(first="first_words", second="second_words")).to_list() == [
        stuck(words) for words in lines
    ]


@pytest.mark.parametrize("seed", range(3))
def test_odd_text_never_stops_a_build_and_no_row_vanishes(desk, seed):
    chance = random.Random(seed)
    pieces = [*"ab c  d.1২%{}<>&'\"ä中กকিЖ😀\u200d\u0301\\]^", "%s", "</b>", "word ", "sana "]
    pairs = [
        tuple("".join(chance.choices(pieces, k=chance.randint(0, 9 + 30 * seed))) for _ in "ab") for _ in range(900)
    ]
    pairs = [pair for pair in pairs if "".join(pair).strip()]
    built = desk().give(pairs).build()
    assert len({row[2] for part in ("train", "rejected") for row in built.rows(part, "origin")}) == len(pairs)


def test_a_dictionarys_glosses_are_not_cut_short(desk, invented):
    rows = invented(600)
    words = [[word.lower() for word in side.rstrip(".").split()] for pair in rows[:12] for side in pair]
    entries = [(first[0], "; ".join(second[:3])) for first, second in zip(words[::2], words[1::2], strict=True)]
    halves = [(first, " ".join(second.split()[:3])) for first, second in invented(12, seed=1)]
    reasons = desk().give(rows + entries + halves).build().reasons
    assert "cut short" not in map(reasons.get, entries)
    assert "cut short" in map(reasons.get, halves)
