"""One spelling for each word. A language's rules are data: Tulkki's own, and then the workspace's."""

import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

import regex
from pydantic import AfterValidator, Field, model_validator

from tulkki.languages import base_code
from tulkki.settings.base import Settings, check, load
from tulkki.settings.sources import Language

if TYPE_CHECKING:
    from tulkki.workspace import Workspace

SHIPPED = Path(__file__).with_name("spellings")
# Soft hyphens, zero-width spaces, word joiners and byte order marks. ZWJ and ZWNJ are spelling, and stay.
INVISIBLE = "\u00ad\u200b\u2060\ufeff"


def _pattern(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from error
    # Text is NFC when it is searched, so a letter in any other form would match nothing. A set's letters stand apart.
    return pattern if "[" in pattern else _composed(pattern)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


Pattern = Annotated[str, AfterValidator(_pattern)]


class Replacement(Settings, frozen=True):
    find: Pattern
    write: str

    @model_validator(mode="after")
    def _writable(self) -> Self:
        try:
            # The empty branch always matches, so that the template is tried against the pattern's groups.
            regex.sub(f"{self.find}\n|", self.write, "")
        except (regex.error, IndexError) as error:
            raise ValueError(f"{self.write!r} cannot replace {self.find!r}: {error}.") from error
        return self


class Transliteration(Settings, frozen=True):
    """From another script. Everything is written in lower case, and capitals follow the text's."""

    letters: dict[Annotated[str, Field(min_length=1), AfterValidator(_composed)], str] = Field(min_length=1)
    in_context: list[Replacement] = Field(default_factory=list)
    unless: Pattern | None = None  # marks a line of another language in that script, which is left as it is


class Rules(Settings, frozen=True):
    transliterate: Transliteration | None = None
    replace: list[Replacement] = Field(default_factory=list)
    # Close languages in the same script, each with what only it writes; `native` is what none of them writes.
    neighbours: dict[Language, Pattern] = Field(default_factory=dict)
    native: Pattern | None = None


def files(workspace: Workspace, language: str) -> list[Path]:
    found = [path for place in (SHIPPED, workspace.root / "spelling") for path in sorted(place.glob("*.y*ml"))]
    return [path for path in found if base_code(path.stem) == language]


def rules(workspace: Workspace, language: str) -> Rules:
    found = Rules()
    for path in files(workspace, language):
        more = check(Rules, load(path), path)
        found = Rules(
            transliterate=more.transliterate or found.transliterate,
            replace=found.replace + more.replace,
            neighbours=found.neighbours | more.neighbours,
            native=more.native or found.native,
        )
    return found


def unify(texts: list[str], rules: Rules) -> list[str]:
    """NFC and the language's spelling equivalences, and nothing else."""
    whole = "".join(texts)
    for mark in INVISIBLE:
        if mark in whole:
            texts = [text.replace(mark, "") for text in texts]
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    composed = texts
    if rules.transliterate:
        texts = _transliterate(texts, rules.transliterate)
    for rule in rules.replace:
        pattern = regex.compile(rule.find)
        texts = [pattern.sub(rule.write, text) if pattern.search(text) else text for text in texts]
    if texts is composed:
        return texts
    return [new if new is old else unicodedata.normalize("NFC", new) for old, new in zip(composed, texts, strict=True)]


def _transliterate(texts: list[str], scheme: Transliteration) -> list[str]:
    letters = "|".join(regex.escape(letter) for letter in sorted(scheme.letters, key=len, reverse=True))
    special = "".join(f"(?P<rule{number}>{rule.find})|" for number, rule in enumerate(scheme.in_context))
    pattern = regex.compile(special + letters, regex.IGNORECASE)
    initials = "".join(letter[0] + letter[0].upper() for letter in scheme.letters)
    present = regex.compile(f"[{regex.escape(initials)}]")
    foreign = regex.compile(scheme.unless or "(?!)", regex.IGNORECASE)

    def write(match: regex.Match[str]) -> str:
        old = match[0]
        rule = match.lastgroup
        new = scheme.in_context[int(rule[4:])].write if rule else scheme.letters.get(old.lower(), old)
        if not old[:1].isupper():
            return new
        # Ш is Sh in Шаҳар, and SH in АҚШ.
        before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
        return new.upper() if after.isupper() or (before.isupper() and not after.islower()) else new.capitalize()

    return [pattern.sub(write, text) if present.search(text) and not foreign.search(text) else text for text in texts]
