"""Where a pair's text comes from."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

import webencodings
from pydantic import AfterValidator, Field, model_validator

from tulkki.errors import UserError
from tulkki.languages import language
from tulkki.settings.base import Name, OneOrMany, Settings, checked_by

# The language of each column or file in turn, or each language's column by number or heading.
Columns = list[str] | dict[str, int | str]


def is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def file_name(place: str) -> str:
    """The last part of a path or a URL, without the query, which can hold a token."""
    name = PurePosixPath(unquote(urlsplit(place).path) if is_url(place) else place).name
    return name if name.strip(".") else "source"


def known_encoding(label: str | None) -> str | None:
    if label is None:
        return None
    # Python's spellings, such as latin-1 and utf_16_le, are not all labels of the Encoding Standard.
    bare = re.sub("[-_ ]|sig$", "", label.lower())
    for known in webencodings.LABELS:
        if re.sub("[-_]", "", known) == bare:
            return str(known)
    raise UserError(f"unknown encoding {label!r}. Use a name such as utf-8, utf-16le, windows-1252 or koi8-r.")


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(given: str) -> str:
        if not re.fullmatch(pattern, given):
            raise ValueError(f"{given!r} is not {advice}.")
        return given

    return AfterValidator(check)


Language = Annotated[str, AfterValidator(checked_by(language))]
Names = Annotated[list[str], OneOrMany, Field(min_length=1)]


class Source(Settings, frozen=True):
    path: str | list[str] | None = None
    url: str | list[str] | None = None
    opus: Annotated[str, _matching(r"\w[\w.+-]*", "the name of an OPUS corpus, such as Tatoeba")] | None = None
    wheel: Annotated[str, _matching(r"\w[\w.-]*==\w[\w.!+]*", "a pinned package, such as django==5.2.1")] | None = None
    sha256: Annotated[str, _matching("[0-9a-f]{64}", "a SHA-256: 64 of the digits 0-9 and a-f")] | None = None
    members: Names | None = None
    sheets: Names | None = None
    columns: Columns | None = None
    encoding: Annotated[str, AfterValidator(checked_by(known_encoding))] | None = None
    licence: str | None = None
    weight: float = Field(1, gt=0, le=100)
    max_pairs: int | None = Field(None, gt=0)
    # Its domain or its level of politeness, which a model can be asked for.
    tags: Annotated[tuple[Name, ...], OneOrMany] = ()

    @model_validator(mode="before")
    @classmethod
    def _has_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and ":\xa0" in given:
            raise ValueError("a no-break space follows the colon. Type a plain space there.")
        if isinstance(given, str):
            raise ValueError(f"a source needs a key. Write `{{{'url' if is_url(given) else 'path'}: {given}}}`.")
        return given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(map(bool, (self.path, self.url, self.opus, self.wheel))) != 1:
            raise ValueError("a source needs exactly one of path, url, opus and wheel.")
        if len(self.places) > 2:
            raise ValueError("a source is one file or two aligned ones. List others as sources of their own.")
        if any(is_url(place) != bool(self.url) for place in self.places):
            raise ValueError("an address that starts with http:// or https:// goes under url, and a file under path.")
        for place in self.places:
            if "\0" in place or not re.fullmatch(r"(?s)[^\ud800-\udfff]+", place):
                raise ValueError(f"{place!r} cannot be the name of a file. Rename it in UTF-8.")
            file_name(place)  # refuses an address that cannot be taken apart
        if self.wheel and not self.sha256:
            raise ValueError(f"{self.wheel} needs a sha256. `pip hash FILE.whl` prints it.")
        if self.sha256 and not (self.wheel or (self.url and len(self.places) == 1)):
            raise ValueError("sha256 pins a wheel or a single url. Remove it here.")
        return self

    @property
    def places(self) -> list[str]:
        """The paths or the URLs."""
        given = self.path or self.url or []
        return [given] if isinstance(given, str) else given

    @property
    def label(self) -> str:
        if self.opus:
            return f"OPUS {self.opus}"
        name = self.wheel or " + ".join(map(file_name, self.places))
        parts = [*map(file_name, self.members or []), *(self.sheets or [])]
        return f"{name} ({', '.join(parts)})" if parts else name


class Monolingual(Source, frozen=True):
    """Text in one of the pair's languages. `max_pairs` counts its sentences."""

    language: Language

    @model_validator(mode="after")
    def _one_side(self) -> Self:
        if len(self.places) > 1:
            raise ValueError("monolingual text is one file or folder. List others as sources of their own.")
        if self.tags or self.weight != 1:
            raise ValueError("monolingual text takes no tags and no weight. To use less of it, set max_pairs.")
        return self


class TestSet(Source, frozen=True):
    private: bool = False
    # Further translations of the same sentences, as aligned files, by language.
    references: dict[str, Names] = Field(default_factory=dict)

    @property
    def reference_files(self) -> list[tuple[str, str]]:
        return [(tag, place) for tag, places in self.references.items() for place in places]
