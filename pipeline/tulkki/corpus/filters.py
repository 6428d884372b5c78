"""Checks that need no model. Each says which pairs fail it.

A table here has, for each side, the sentence (`first`), and its views from `text` (`first_masked`, `first_words`).
Monolingual text has only the first side.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl

from tulkki.corpus.aligner import Ints
from tulkki.corpus.patterns import PLACEHOLDER
from tulkki.corpus.text import UNSPACED

SIDES = ("first", "second")
MAX_CHARACTERS = 1500
MAX_WORD = 80  # letters
MAX_PHRASE = 5  # words, of a phrase that is repeated
MAX_RATIO = 3
# Added to both lengths, since "OK" beside "Selvä juttu" is no sign of anything.
RATIO_SLACK = 10

_NUMBER = re.compile(r"\d+(?:[.,:'’/ \xa0\u202f\u2009-]\d+)*")
_SCALE = re.compile(r"(?i)\b(?:thousand|[mb]illion|trillion|lakh|crore)|[万萬億亿만억]")
_CLOSING = re.compile(r"</[A-Za-z][\w:-]*>")


def sides(table: pl.DataFrame) -> list[str]:
    return [side for side in SIDES if side in table.columns]


def _either(table: pl.DataFrame, test: Callable[[str], pl.Expr]) -> pl.Series:
    return table.select(pl.any_horizontal(map(test, sides(table)))).to_series()


def empty(table: pl.DataFrame) -> pl.Series:
    return _either(table, lambda side: pl.col(side) == "")


def too_long(table: pl.DataFrame) -> pl.Series:
    return _either(table, lambda side: pl.col(side).str.len_chars() > MAX_CHARACTERS)


def long_word(table: pl.DataFrame) -> pl.Series:
    """Text that has lost its spaces, or is no text."""
    long, unspaced = f"[^ ]{{{MAX_WORD + 1}}}", f"[{UNSPACED}]"
    return _either(
        table, lambda side: pl.col(f"{side}_words").str.contains(long) & ~pl.col(side).str.contains(unspaced)
    )


def repetition(table: pl.DataFrame) -> pl.Series:
    """One side says a phrase four times running, as a stuck translator does, and the other not even twice."""
    words = {side: table[f"{side}_words"] for side in sides(table)}
    found = np.zeros(table.height, bool)
    for side, own in words.items():
        rows = _repeating(own, 4)
        for other in words.keys() - {side}:
            rows = np.delete(rows, _repeating(words[other][rows], 2))
        found[rows] = True
    return pl.Series(found)


def _repeating(words: pl.Series, times: int) -> Ints:
    split = words.str.split(" ")
    hashes, ends = split.explode().hash().to_numpy(), np.cumsum(split.list.len().to_numpy(), dtype=np.int64)
    rows = []
    for length in range(1, MAX_PHRASE + 1):
        echoes, run = np.flatnonzero(hashes[length:] == hashes[:-length]), length * (times - 1)
        firsts = echoes[: max(len(echoes) - run + 1, 0)]
        starts = firsts[echoes[run - 1 :] - firsts == run - 1]
        row = np.searchsorted(ends, starts, "right")
        rows.append(row[starts + length * times <= ends[row]])
    return np.unique(np.concatenate(rows))


def no_words(table: pl.DataFrame) -> pl.Series:
    """Only marks, placeholders or a shortcut key; or a lone letter, which is a menu's access key."""
    wordless = ~_either(table, lambda side: pl.col(f"{side}_words") != "")
    # "3" may stand beside "kolme".
    blank = _either(table, lambda side: (pl.col(f"{side}_words") == "") & ~pl.col(f"{side}_masked").str.contains(r"\d"))
    letter = (table["first"].str.len_bytes() == 1) & table[sides(table)[-1]].str.contains(rf"^[\p{{L}}--[{UNSPACED}]]$")
    return wordless | blank | letter


def untranslated(table: pl.DataFrame) -> pl.Series:
    return (table["first_key"] == table["second_key"]) | (table["first_words"] == table["second_words"])


def numbers_differ(table: pl.DataFrame) -> pl.Series:
    """Each side has a number that the other lacks. One that only one side has may be spelled out on the other."""
    first, second = (table[f"{side}_masked"] for side in SIDES)
    return _ask(first.str.contains(r"\d") & second.str.contains(r"\d"), first, second, _numbers_differ)


def _numbers_differ(first: str, second: str) -> bool:
    found = _NUMBER.findall(first), _NUMBER.findall(second)
    if found[0] == found[1]:
        return False
    scaled = bool(_SCALE.search(f"{first} {second}"))
    ours, theirs = ([_readings(number, scaled) for number in side] for side in found)
    return all(any(map(set().union(*other).isdisjoint, side)) for side, other in ((ours, theirs), (theirs, ours)))


def _readings(number: str, scaled: bool) -> set[str]:
    """Separators differ between languages, so a number is known by all its digits, and by each of its groups."""
    groups = ["".join(str(unicodedata.decimal(digit)) for digit in group) for group in re.findall(r"\d+", number)]
    readings = {digits.lstrip("0") for digits in (*groups, "".join(groups))} - {""} or {"0"}
    # 5 pm is 17.00, and 200,000 is 2 lakh, as 2 million is 20.
    hours = {str(int(each) - 12) for each in readings if len(each) == 2 and "13" <= each <= "24"}
    return (
        readings | hours | {each.rstrip("0") for each in readings if scaled or (each.endswith("000") and len(each) > 4)}
    )


def placeholders_differ(table: pl.DataFrame) -> pl.Series:
    first, second = (table[side] for side in SIDES)
    return _ask(first.str.contains("[%{]") | second.str.contains("[%{]"), first, second, _placeholders_differ)


def _placeholders_differ(first: str, second: str) -> bool:
    def found(text: str) -> set[str]:
        # The sign in "5%da" is a percentage's, and a translation may number its placeholders to reorder them.
        marks = re.findall(rf"(?!(?<=\d)%)(?:{PLACEHOLDER})", text)
        return {re.sub(r"(?<=%)\d\$|[ ']", "", mark) for mark in marks}

    return found(first) != found(second)


def tags_differ(table: pl.DataFrame) -> pl.Series:
    """By closing tags, since <none> is a word in brackets."""
    first, second = (table[side] for side in SIDES)
    rows = first.str.contains("</", literal=True) | second.str.contains("</", literal=True)
    return _ask(rows, first, second, lambda a, b: set(_CLOSING.findall(a)) != set(_CLOSING.findall(b)))


def _ask(rows: pl.Series, first: pl.Series, second: pl.Series, test: Callable[[str, str], bool]) -> pl.Series:
    """Asks Python about the few rows that could fail."""
    answers = [test(a, b) for a, b in zip(first.filter(rows), second.filter(rows), strict=True)]
    return rows.clone().scatter(rows.arg_true(), answers) if answers else rows


def length_ratio(table: pl.DataFrame) -> pl.Series:
    """Far from the corpus's own ratio, in characters. It needs the whole corpus, and no masked text."""
    first, second = (pl.col(f"{side}_words").str.len_chars() for side in SIDES)
    usual = ((second + 1) / (first + 1)).median()
    ratio = (second / usual + RATIO_SLACK) / (first + RATIO_SLACK)
    return table.select(~ratio.is_between(1 / MAX_RATIO, MAX_RATIO)).to_series()


# In order: a pair is rejected for the first that it fails.
CHECKS: dict[str, Callable[[pl.DataFrame], pl.Series]] = {
    "empty": empty,
    "too long": too_long,
    "no words": no_words,
    "untranslated": untranslated,
    "long word": long_word,
    "repetition": repetition,
    "tags differ": tags_differ,
    "placeholders differ": placeholders_differ,
    "numbers differ": numbers_differ,
}
ONE_SIDED = {name: CHECKS[name] for name in ("empty", "too long", "no words", "long word", "repetition")}
