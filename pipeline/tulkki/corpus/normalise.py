"""What training text and a model's input both get: repairs, one spelling, and plain spaces.

Punctuation stays as it was written, because a model that writes other marks than its references is marked down.
"""

import html
import re
from html.entities import html5

from tulkki.corpus.spelling import Rules, unify

_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
# UTF-8 that was read as Latin-1 or Windows-1252: a lead byte, and then a continuation byte.
_MOJIBAKE = "[Â-ð][\x80-¿ŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]"
# A no-break space between digits is part of the number.
_SPACE = "[\x00-\x20\x7f-\x9f\u1680\u2000-\u200a\u2028\u2029\u205f\u3000]|(?<!\\d)[\xa0\u202f]|[\xa0\u202f](?!\\d)"
_SPACES = re.compile(f"(?:{_SPACE})+")
_SUSPECT = re.compile(_MOJIBAKE)


def normalise(texts: list[str], rules: Rules) -> list[str]:
    """One line for each text. All that is particular to the language is in its rules."""
    texts = [_repair(text) if "&" in text or (not text.isascii() and _SUSPECT.search(text)) else text for text in texts]
    return [
        text.strip() if text.isprintable() and "  " not in text else _SPACES.sub(" ", text).strip()
        for text in unify(texts, rules)
    ]


def _repair(text: str) -> str:
    text = _ENTITY.sub(_character, text)
    if _SUSPECT.search(text):
        import ftfy

        text = ftfy.fix_encoding(text)
    return text


def _character(entity: re.Match[str]) -> str:
    # Only whole entities: html.unescape alone would also find one in ?a=1&copy=2.
    name = entity[1]
    return html.unescape(f"&{name};") if name[0] == "#" else html5.get(f"{name};", entity[0])
