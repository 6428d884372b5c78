import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.corpus import spelling
from tulkki.corpus.keys import sentence_keys
from tulkki.corpus.normalise import normalise
from tulkki.errors import UserError
from tulkki.workspace import Workspace


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    workspace = Workspace.create(tmp_path_factory.mktemp("rules"))
    return {code: spelling.rules(workspace, code) for code in ("en", "fi", "uz", "as", "bn")}


CHANGED = {
    "uz": {
        "o'zbek o‘zbek o`zbek O’zbek": "oʻzbek oʻzbek oʻzbek Oʻzbek",
        "baland tog' bor": "baland togʻ bor",
        "ma'no, san’at": "maʼno, sanʼat",
        "'%s'ni o'chirish": "'%s'ni oʻchirish",
        "U 'yo'q' dedi": "U 'yoʻq' dedi",
        "Ўзбекистон": "Oʻzbekiston",
        "Ер, келди, поезд": "Yer, keldi, poyezd",
        "цирк, милиция, концерт": "sirk, militsiya, konsert",
        "АҚШ шаҳри": "AQSH shahri",
    },
    "as": {
        "পুত্র": "পুত্ৰ",
        "ধর্ম": "ধৰ্ম",
        "গ’ল\u09f7": "গ’ল।",
        "অ\u09beম": "আম",
        "হ’ল হ'ল হʼল": "হ’ল হ’ল হ’ল",
        "হঠাত\u09cd\u200d": "হঠা\u09ce",
    },
    "bn": {"হ\u09df": "হ\u09af\u09bc", "উত\u09cd\u200dস": "উ\u09ceস"},
    "fi": {"vaa'an": "vaa’an", "kir\u00adja\u200b on": "kirja on", "a\u0308iti": "äiti", "PÃ¤ivÃ¤Ã¤": "Päivää"},
    "en": {
        " two \xa0 words\u2028here ": "two words here",
        "a&#9;b&#10;c&NewLine;d": "a b c d",
        "cafÃ©â€¨bar": "café bar",
        "Tom &amp;amp; Mary": "Tom & Mary",
    },
}
UNCHANGED = {
    "uz": ["'Katalog'ni oching", "U 'salom' dedi", "‘kino’ haqida", "Это не наш язык"],
    "as": ["ৰ\u200d্যাব আৰু ক্\u200cষ", "'ভাল' বুলি"],
    "bn": ["পুত্র", "র\u200d্যাব"],
    "fi": ["1½ ja 10³", "10 000 ja 10\xa0000", "3,5", "EU:n", "”Hei”, hän sanoi – ja lähti…"],
    "en": ["R&D", "see https://example.org/?a=1&copy=2", "%(name)s has { $count } <b>files</b>"],
}


@pytest.mark.parametrize(("code", "old", "new"), [(code, *each) for code in CHANGED for each in CHANGED[code].items()])
def test_text_gets_one_spelling(rules, code, old, new):
    assert normalise([old, new], rules[code]) == [new, new]


@pytest.mark.parametrize(("code", "text"), [(code, text) for code in UNCHANGED for text in UNCHANGED[code]])
def test_numbers_quotations_and_joiners_stay(rules, code, text):
    assert normalise([text], rules[code]) == [text]


PIECES = [*"og'‘’ʼ aеЦўর্ৰতঅা\u200d\u00ad\u09df\t\n\r\x85\u2028\xa01", "&#10;", "&Tab;", "Ã¤", "Â\x85"]


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8")).map("".join), max_size=5))
def test_each_text_gives_one_tidy_line_whatever_stands_beside_it(rules, texts):
    for each in rules.values():
        lines = normalise(texts, each)
        assert lines == [normalise([text], each)[0] for text in texts]
        for line in lines:
            assert len(line.splitlines()) <= 1
            assert "\t" not in line and "  " not in line and line == line.strip()


def test_vowel_signs_tell_keys_apart(rules):
    assert sentence_keys(pl.Series(["কলা", "কলি", "কুল"]), rules["bn"]).n_unique() == 3


@given(st.lists(st.text("abcäöı", min_size=1), min_size=1), st.sampled_from([" ", ", ", " - ", "!  "]))
def test_keys_ignore_case_punctuation_and_spaces(rules, words, gap):
    assert sentence_keys(pl.Series([" ".join(words), gap.join(words).upper() + "."]), rules["fi"]).n_unique() == 1


def test_a_key_is_the_same_in_every_version(rules):
    assert sentence_keys(pl.Series(["Hello, world!"]), rules["en"]).item() == 6801638793323236970


def test_a_user_adds_rules_as_data(workspace, desk):
    pair = desk("en-ro").give([("And", "Şi")]).build()
    (workspace.root / "spelling").mkdir()
    (workspace.root / "spelling" / "ro.yaml").write_text("replace: [{find: Ş, write: Ș}]", encoding="utf-8")
    assert pair.build().rows("train") == [("And", "Și")]


def test_a_broken_rule_is_named(workspace):
    (workspace.root / "spelling").mkdir()
    (workspace.root / "spelling" / "ro.yaml").write_text("replace:\n  - {find: '(', write: x}")
    with pytest.raises(UserError, match=r"ro\.yaml, line 2: .* not a regular expression"):
        spelling.rules(workspace, "ro")


def test_normalising_loads_nothing_heavy():
    modules = "import sys, tulkki.corpus.normalise, tulkki.corpus.patterns; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", modules], capture_output=True, text=True, check=True).stdout.split()
    assert not {"polars", "numpy", "ftfy", "fasttext"} & set(loaded)
