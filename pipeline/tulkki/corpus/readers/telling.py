"""Telling languages apart by the text alone, with no model: by script, and by how English a column looks."""

import re
from collections.abc import Sequence

import langcodes
import regex

from tulkki.languages import Pair

_COMMON = frozenset(
    """
    a about after again all also always am an and any are as ask at back bad be because been before big book boy but
    by call can cat child city close come could day delete did do does dog don't down drink eat edit end english
    error evening every file find fire first fish food for four friend from get girl give go good goodbye got great
    had has have he hello help her here hi him his home house how i i'm if in into is it it's its just know last
    learn left let life like line little live long look love made make man many may me milk more morning most much
    must my name need never new next night no not now number of off old on one only open or other our out over people
    play please read red right run said save say school see sentence she should sleep small so some sorry speak stop
    sun take tell than thank thanks that the their them then there these they thing think this three time to today
    too tree two up us use very want was water way we welcome well were what when where which who why will with woman
    word work world would year yes you your
    """.split()  # noqa: SIM905
)
# Spellings that give away a glossary of rare words.
_SPELLING = re.compile(r"^wh|^th|ght|ough|ea[dklmnrstv]|oo[dk]|ck$|(tion|ness|ous|ity|ment|ture|[^e]ed|[^y]ly|ow)s?$")


_CODE = re.compile(r"(?=.*[\d_/])[!-~]*")  # an id, a date or an address


def _englishness(texts: Sequence[str]) -> float:
    words = regex.findall(r"\p{L}[\p{L}\p{M}']*", " ".join(texts).lower().replace("’", "'"))
    # Short words such as `on`, `me` and `a` are words of many languages.
    score = sum(
        (1 if len(word) > 2 else 0.3) if word in _COMMON else 0.5 * bool(word.isascii() and _SPELLING.search(word))
        for word in words
    )
    return score / max(len(words), 1)


def _script(code: str) -> str | None:
    script = None if "qaa" <= code <= "qtz" and len(code) == 3 else langcodes.Language.get(code).maximize().script
    return {"Hans": "Han", "Hant": "Han", "Jpan": "Han", "Kore": "Hang"}.get(script or "", script)


def _share_in(script: str, texts: Sequence[str]) -> float:
    text = "".join(texts)[:20_000]
    return len(regex.findall(rf"(?=\p{{L}})\p{{scx={script}}}", text)) / max(len(regex.findall(r"\p{L}", text)), 1)


def language_of_left(left: Sequence[str], right: Sequence[str], pair: Pair) -> str | None:
    """Which of the pair's languages the left column is in, given that the right is in the other. None if unsure."""
    scripts = [_script(code) for code in pair]
    votes = set()
    for code, other, script in zip(pair, reversed(pair), scripts, strict=True):
        # English is in Latin letters whatever the other language uses, as with Uzbek in Cyrillic.
        if script and (scripts[0] != scripts[1] or code == "en"):
            lead = _share_in(script, left) - _share_in(script, right)
            if abs(lead) > 0.3:
                votes.add(code if lead > 0 else other)
    if len(votes) == 1:
        return votes.pop()
    if pair.first == "en":
        scores = _englishness(left), _englishness(right)
        if max(scores) > 2 * min(scores) + 0.03:
            return pair.first if scores[0] > scores[1] else pair.second
    return None


def has_words(cells: Sequence[str]) -> bool:
    """False for a column that is empty, or nearly all numbers."""
    filled = [cell for cell in cells if cell.strip()]
    return sum(any(map(str.isalpha, cell)) for cell in filled) * 4 > len(filled)


def is_text(cells: Sequence[str]) -> bool:
    """False for a column of numbers, ids, dates, addresses or a few repeated labels."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    wordy = [cell for cell in filled if regex.search(r"\p{L}", cell) and not _CODE.fullmatch(cell)]
    return len(wordy) * 2 > len(filled) and len(set(filled)) > min(len(filled) / 20, 5) + (len(filled) > 2)
