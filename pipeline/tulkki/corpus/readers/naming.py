"""Which language a file name or a column heading names."""

import re
from contextlib import suppress
from functools import cache

import langcodes

from tulkki.languages import Pair, base_code

_ROLES = "source|src|target|tgt|trg|text|sentence|sent|segment|string|translation|translated|original|reference|ref"
_ROLE = re.compile(f"(?:{_ROLES}|free|phrase|term|content|input|output|msgid|msgstr)+s?")
_ASIDE = re.compile(
    r"(?i)\W*(notes?|comments?|remarks?|context|id|key|no|nr|index|author|speaker|status|url|date|licen[cs]e)\W*"
)
# A script or a region after a language: eng_Latn, as_IN, uz@cyrillic.
_SUBTAGS = r"(?:[-_][A-Z][a-z]{3}\b|[-_][A-Z][a-z]{3}(?=_)|[-_][A-Z]{2}(?![A-Za-z])|@[a-z]+)*"
_WORD = re.compile(rf"([^\W\d_]+){_SUBTAGS}")


@cache
def _names(pair: Pair) -> dict[str, str]:
    """Each language's name in English and in both languages of the pair."""
    readers = ("en", *pair)
    return {langcodes.Language.get(code).language_name(to).casefold(): code for code in pair for to in readers}


def _named(word: str, pair: Pair) -> str | None:
    code = base_code(word)
    if code not in pair:
        code = _names(pair).get(word.casefold()) or _by_other_name(word)
    return code if code in pair else None


def _by_other_name(word: str) -> str | None:
    """Bengali, where the usual name is Bangla. `find` also takes any word that only begins with a name."""
    found: list[str | None] = []
    for attempt in (word, word[:-1]) if word.isalpha() and len(word) > 4 else ():
        with suppress(LookupError):
            found.append(base_code(str(langcodes.find(attempt, "en"))))
    return found[0] if found and found[0] not in found[1:] else None


def in_file_name(name: str, pair: Pair) -> tuple[str, str] | None:
    """The language of a file of one side, and the rest of its name, which the other side's file shares."""
    # OPUS writes some regions in lower case, as in en-zh_cn.zh_cn. Any other name of that form has two languages.
    regional = [each for each in re.finditer(r"(?<=\.)([a-z]{2,3})_[a-z]{2}$", name) if each[0] in name[: each.start()]]
    for word in reversed([*_WORD.finditer(name), *regional]):
        if code := _named(word[1], pair):
            return code, f"{name[: word.start()]}*{name[word.end() :]}"
    return None


def locale_in_path(name: str) -> str | None:
    """The folder above LC_MESSAGES, which is what gettext itself goes by."""
    found = re.search(r"([^/]+)/LC_MESSAGES/", name)
    return found[1] if found else None


def other_pair_in_file_name(name: str, pair: Pair) -> bool:
    """True for en-es.train.tsv, unless Spanish is wanted."""
    found = re.findall(r"(?<![A-Za-z])([a-z]{2})[-_]([a-z]{2})(?![A-Za-z])", name)
    named = [codes for codes in ({base_code(a), base_code(b)} for a, b in found) if len(codes - {None}) == 2]
    # finnish_to_en.tsv is not about Tongan.
    both = set(pair) <= {_named(word, pair) for word in re.findall(r"[^\W\d_]+", name.rpartition("/")[2])}
    return any(codes & set(pair) for codes in named) and set(pair) not in named and not both


def _heading_words(heading: str) -> list[str]:
    return re.findall(r"[^\s\d_\-.,:;/()\[\]#*\"]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))


def in_heading(heading: str, pair: Pair) -> str | None:
    """The pair's language that `Finnish`, `suomi`, `fi-FI`, `Target (fin)` or `sentence_fin_Latn` names."""
    if len(heading) > 60:
        return None
    # What stands in brackets after a name only qualifies it: English (United Kingdom).
    for candidate in (heading, heading.partition("(")[0]):
        rest = " ".join(word for word in _heading_words(candidate) if not _ROLE.fullmatch(word.casefold()))
        tag = re.fullmatch(r"(\w{2,3})( [A-Z][a-z]{3})?( [A-Za-z]{2})?", rest)
        if code := _named(tag[1] if tag else rest, pair):
            return code
    return None


def any_language(heading: str) -> str | None:
    """The language, of whatever pair, that a heading names by its English name or its two-letter code."""
    heading = heading.strip()
    if re.fullmatch(r"[a-z]{2}([-_]\w{2,4})?|[a-z]{3}_[A-Z][a-z]{3}", heading):
        return None if is_aside(heading) else base_code(heading)
    try:
        found = langcodes.find(heading, "en")
    except LookupError:
        return None
    return found.language if found.language_name().casefold() == heading.casefold() else None


def is_role(heading: str) -> bool:
    """True for a heading such as `Source text`, which says that a column is a side but not in which language."""
    words = _heading_words(heading)
    return bool(words) and all(_ROLE.fullmatch(word.casefold()) for word in words)


def is_aside(heading: str) -> bool:
    return bool(_ASIDE.fullmatch(heading))
