"""Language codes, pairs and directions, in any usual spelling."""

import re
from functools import cache
from typing import NamedTuple

import langcodes

from tulkki.errors import UserError


@cache
def base_code(tag: str) -> str | None:
    """`asm`, `as_IN`, `AS` and `asm_Beng` all give `as`. None where the tag names no language."""
    # A gettext locale can carry a modifier or a character set, as in uz@cyrillic.
    code = re.split(r"[-_@.]", tag.strip())[0]
    if not re.fullmatch("[A-Za-z]{2,3}", code) or not langcodes.tag_is_valid(code):
        return None
    return langcodes.Language.get(code).prefer_macrolanguage().language


def language(tag: str) -> str:
    if code := base_code(tag):
        return code
    raise UserError(f"Unknown language {tag!r}. Use an ISO 639 code, such as fi or asm, or qaa to qtz for your own.")


def language_name(code: str) -> str:
    name = langcodes.Language.get(code).language_name()
    return code if name.startswith("Unknown") else name


class Pair(NamedTuple):
    """Names a corpus. English is first, or else the alphabetically first language."""

    first: str
    second: str

    @staticmethod
    def parse(text: str) -> Pair:
        return Direction.parse(text).pair

    def column(self, code: str) -> str:
        """The column that holds this language in every table of sentence pairs."""
        return self._fields[self.index(code)]

    def __str__(self) -> str:
        return "-".join(self)


class Direction(NamedTuple):
    source: str
    target: str

    @staticmethod
    def parse(text: str) -> Direction:
        # A script (Beng) or a region (IN, 419) belongs to the language before it: en-GB-as-IN.
        parts = text.split("-")
        if len(parts) > 2:
            parts = parts[:1] + [part for part in parts[1:] if not re.fullmatch(r"[A-Z]{2}|\d{3}|[A-Za-z]{4}", part)]
        if len(parts) != 2:
            raise UserError(f"{text!r} does not name two languages. Write them with a hyphen, such as en-fi.")
        source, target = map(language, parts)
        if source == target:
            raise UserError(f"{text!r} names one language twice. Name two, such as en-fi.")
        return Direction(source, target)

    @property
    def pair(self) -> Pair:
        return Pair(*sorted(self, key=lambda code: (code != "en", code)))

    @property
    def columns(self) -> tuple[str, str]:
        """The columns of the source and of the target."""
        return self.pair.column(self.source), self.pair.column(self.target)

    def __str__(self) -> str:
        return "-".join(self)
