"""Cuts a line into parts like those that a model was trained on. It leaves words out of anything longer."""

from collections.abc import Iterator

import regex

# Not after Mr. or J., and not before a small letter or a digit.
_BETWEEN_SENTENCES = regex.compile(
    r" (?<=\p{Sentence_Terminal}\p{P}* )(?<!\b\p{Lu}\p{Ll}{0,2}\. )(?=\p{P}*[\p{Lu}\p{Lo}])"
)
# Where to cut a long run of pieces, best first. Failing these: after a word, and then anywhere.
_CUTS = [regex.compile(each) for each in (r"\p{Sentence_Terminal}\p{P}*$", r"[,;:–—،、，]$")]


def sentences(text: str) -> list[str]:
    return list(_BETWEEN_SENTENCES.split(text))


def passages(text: str, most: int) -> list[str]:
    """Runs of at most so many sentences."""
    found = sentences(text)
    return [" ".join(found[start : start + most]) for start in range(0, len(found), most)]


def runs(pieces: list[str], longest: int) -> Iterator[tuple[str, ...]]:
    """Runs of at most so many pieces."""
    start = 0
    while len(pieces) - start > longest:
        words = [end for end in range(start + longest, start + longest // 8, -1) if pieces[end].startswith("▁")]
        cuts = [end for pattern in _CUTS for end in words if pattern.search(pieces[end - 1])]
        end = next(iter(cuts + words), start + longest)
        yield tuple(pieces[start:end])
        start = end
    if pieces:
        yield tuple(pieces[start:])
