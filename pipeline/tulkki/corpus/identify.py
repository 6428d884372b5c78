"""Sentences in the wrong language, told by their script, by letters that only a neighbour writes, and by fastText.

A sentence goes only on confident evidence, and names are no evidence.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import langcodes
import polars as pl
import regex

from tulkki.corpus.filters import SIDES
from tulkki.corpus.keys import CHUNK
from tulkki.corpus.language_model import LanguageModel
from tulkki.corpus.spelling import Rules
from tulkki.corpus.text import masked, words
from tulkki.languages import Pair, language_name

MIN_LETTERS = 8
# A language that so much of a side seems to be in is one that the model cannot tell from it.
MAX_SHARE = 0.5
_EAST_ASIAN = {"HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "IDEOGRAPHIC", "HALFWIDTH"}


@dataclass(frozen=True)
class Identifier:
    pair: Pair
    rules: list[Rules]
    model: LanguageModel | None

    def __call__(self, table: pl.DataFrame) -> pl.Series:
        """A reason, or null, for each pair."""
        found: dict[int, str] = {}
        for side, other, language, rules in zip(SIDES, SIDES[::-1], self.pair, self.rules, strict=True):
            view = table.select(text=side, words=f"{side}_words", other=f"{other}_words").with_row_index("row")
            found |= _foreign(view, view, language, rules, self.model)
        return _column(found, table.height)


def one_side(
    table: pl.DataFrame, usual: pl.Series, language: str, rules: Rules, model: LanguageModel | None
) -> pl.Series:
    """A reason, or null, for each line of monolingual text. `usual` are sentences that show how it is written."""
    view, sample = (
        each.select(text="first", words="first_words", other=pl.lit("")).with_row_index("row")
        for each in (table, pl.DataFrame({"first": usual, "first_words": words(masked(usual))}))
    )
    return _column(_foreign(view, sample, language, rules, model), table.height)


def _foreign(
    view: pl.DataFrame, usual: pl.DataFrame, language: str, rules: Rules, model: LanguageModel | None
) -> dict[int, str]:
    languages = dict(_by_letters(view, usual, rules))
    if model and language in model.languages:
        found = _by_model(view, language, model)
        counts = Counter((found if usual is view else _by_model(usual, language, model)).values())
        languages |= {row: code for row, code in found.items() if counts[code] <= max(MAX_SHARE * usual.height, 20)}
    reasons = {row: f"wrong language: {language_name(code)}" for row, code in languages.items()}
    return reasons | {row: f"wrong script: {name.title()}" for row, name in _by_script(view, usual, language)}


def _column(found: dict[int, str], height: int) -> pl.Series:
    reasons = pl.repeat(None, height, dtype=pl.String, eager=True)
    rows = sorted(found)
    return reasons.scatter(rows, [found[row] for row in rows]) if rows else reasons


@cache
def _script(character: str) -> str | None:
    """Unicode's name for a letter starts with its script."""
    name = unicodedata.name(character, "MODIFIER").split()[0]
    if unicodedata.category(character)[0] not in "LM" or name in ("MODIFIER", "COMBINING"):
        return None
    return "CJK" if name in _EAST_ASIAN else name


def _scripts(text: str) -> Counter[str]:
    found: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if script := _script(character):
            found[script] += count
    return found


def _main_script(sample: str, language: str) -> str | None:
    """The language's usual script where the corpus has a fair share of it, and else the one that it has most of."""
    found = _scripts(sample)
    if language_name(language) != language:
        usual = langcodes.Language.get(language).maximize().script
        for script, count in found.most_common():
            letter = min(character for character in set(sample) if _script(character) == script)
            if count > found.total() / 5 and _in_script(letter, usual):
                return script
    return max(found, key=found.__getitem__, default=None)


def _in_script(letter: str, code: str | None) -> bool:
    try:
        return bool(regex.match(rf"\p{{Script={code}}}", letter))
    except regex.error:  # Jpan and Hans name ways of writing, which Unicode has no one script for.
        return _script(letter) == "CJK"


def _by_script(view: pl.DataFrame, usual: pl.DataFrame, language: str) -> Iterator[tuple[int, str]]:
    sample = "".join(usual["words"].gather_every(usual.height // 500 + 1))
    main = _main_script(sample, language)
    letters = "".join(sorted(character for character in set(sample) if _script(character) in (main, None)))
    unusual = view.filter(pl.col("words").str.contains(f"[^ {letters}]"))
    for row, sentence, other in unusual.select("row", "words", "other").iter_rows():
        own = _scripts(sentence)[main or ""]
        # Words that both sides have are names and terms, as long as something else was translated.
        # A change of script ends a word too, as in 我用facebook.
        runs = "".join(" " if _script(each) == main else each for each in sentence).split()
        foreign = _scripts("".join(run for run in runs if not (own and run in other)))
        if foreign.total() > max(2 * own, 3):
            yield row, foreign.most_common(1)[0][0]


def _without_names(view: pl.DataFrame) -> pl.DataFrame:
    """Leaves out words with a capital, but for a first word that the other side lacks; and then short sentences."""
    lowered = masked(view["text"]).str.replace_all(r"(?:\s\W*\p{Lu}|^\W*\p{Lu}{2})\S*", " ")
    view = view.with_columns(words=words(lowered))
    opening = pl.col("words").str.extract(r"^(\S+)").fill_null("")
    named = pl.col("text").str.contains(r"^\W*\p{Lu}") & pl.col("other").str.split(" ").list.contains(opening)
    view = view.with_columns(words=pl.when(named).then(pl.col("words").str.replace(r"^\S+ ?", "")).otherwise("words"))
    return view.filter(pl.col("words").str.len_chars() >= MIN_LETTERS)


def _with_letters(view: pl.DataFrame, foreign: regex.Pattern[str], native: regex.Pattern[str]) -> list[int]:
    return [
        row
        for start in range(0, view.height, CHUNK)
        for row, sentence in enumerate(view["words"].slice(start, CHUNK).to_list(), start)
        if foreign.search(sentence) and not native.search(sentence)
    ]


def _by_letters(view: pl.DataFrame, usual: pl.DataFrame, rules: Rules) -> Iterator[tuple[int, str]]:
    native = regex.compile(rules.native or "(?!)")
    for language, pattern in rules.neighbours.items():
        foreign = regex.compile(pattern)
        rows = _with_letters(view, foreign, native)
        common = rows if usual is view else _with_letters(usual, foreign, native)
        # So many are the corpus's own way of writing, such as Assamese from a Bengali keyboard.
        if rows and len(common) <= max(MAX_SHARE * usual.height, 2):
            for row, sentence, other in _without_names(view[rows]).select("row", "words", "other").iter_rows():
                if any(foreign.search(word) for word in set(sentence.split()) - set(other.split())):
                    yield row, language


def _by_model(view: pl.DataFrame, language: str, model: LanguageModel) -> dict[int, str]:
    found: dict[int, str] = {}
    for chunk in view.filter(pl.col("words").str.len_chars() >= MIN_LETTERS).iter_slices(5 * CHUNK):
        doubted = _without_names(chunk.filter(model.doubts(chunk["words"], language)))
        verdicts = zip(doubted["row"], model.other_languages(doubted["words"], language), strict=True)
        found |= {row: code for row, code in verdicts if code}
    return found
