"""Removing the marks that give a menu item its key: `_File`, `E&xit`, `~Open`, `ফাইল (_F)`."""

import re

_MARKS = "_&~"
_APPENDED = re.compile(r" ?[(（][_&~][^\W_][)）]")
# Placeholders, entities, tags, addresses and paths, in which these characters mean something else.
_CODE = re.compile(r"%\([^)]*\)|\$?\{[^{}]*\}|<[^<>]*>|&#?[\w.]+;|[$%]\w{2,}%?|\S*(?:://|@|=)\S*|[~.]?(?:/[\w.-]+){2,}")
_LONGEST_LABEL = 120


def without_accelerators(source: str, target: str) -> tuple[str, str]:
    """`source` is the language that the program was written in. A label has one mark, which its translation follows."""
    if not any(mark in source or mark in target for mark in _MARKS):
        return source, target
    plain_source, plain_target = _APPENDED.sub("", source), _APPENDED.sub("", target)
    appended = plain_target != target
    source, target = plain_source, plain_target
    for mark in _MARKS if len(source) <= _LONGEST_LABEL and len(target) <= 10 * _LONGEST_LABEL else "":
        ours, theirs = _only(mark, source), _only(mark, target)
        if ours and (_is_accelerator(ours, target) or (appended and ours[0] not in target) or _opens(theirs, source)):
            return _cut(source, ours), _cut(target, theirs)
        if not ours and _opens(theirs, source):
            return source, _cut(target, theirs)
    return source, target


def _only(mark: str, text: str) -> re.Match[str] | None:
    """The word with the text's only mark, as what comes before the mark and what comes after."""
    masked = _CODE.sub(lambda code: " " * len(code[0]), text)
    if len(re.findall(rf"{mark}(?!\s)|(?<=\S){mark}", masked)) != 1:
        return None
    return re.search(rf"([^\s\"'“‘(\[]*){mark}((?![\d\s])[^\s!-@\[-`{{-~…”’]+)", masked)


def _opens(word: re.Match[str] | None, other: str) -> bool:
    # A lower-case word that the translation keeps, such as _blank, is a name.
    return word is not None and not word[1] and not (word[2].islower() and word[0] in other)


def _is_accelerator(word: re.Match[str], other: str) -> bool:
    """True for `_File`, `E_xit` and `inde_x`, and not for `file_name`, `R&D` or `MAX_SIZE`."""
    one_word = word[1].istitle() or (word[1].isalpha() and 1 in (len(word[1]), len(word[2])))
    inside = one_word and word[2].islower() and word[0] not in other
    return inside or _opens(word, other)


def _cut(text: str, word: re.Match[str] | None) -> str:
    return text[: word.end(1)] + text[word.start(2) :] if word else text
