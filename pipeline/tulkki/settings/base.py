"""Reading YAML into checked settings, with messages that name the line and the mend."""

import difflib
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import webencodings
from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from tulkki.errors import UserError


class Settings(BaseModel, frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise _UnknownKey(key, f"unknown key {key!r}. {suggestion(str(key), list(cls.model_fields))}")
        # `tests:` with nothing under it means no tests.
        return {key: value for key, value in given.items() if value is not None}


class _UnknownKey(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def suggestion(given: str, known: list[str]) -> str:
    close = difflib.get_close_matches(given.lower(), known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


def checked_by(parse: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A parser of what users type, as a validator: pydantic gives the place only of a ValueError."""

    def validate(given: Any) -> Any:
        try:
            return parse(given)
        except UserError as error:
            raise ValueError(str(error)) from error

    return validate


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise ValueError(f"{name!r} cannot be a name. Use letters, digits, '.', '_' and '-', a letter or digit first.")
    return name


Name = Annotated[str, AfterValidator(_name)]
# A list of one may be written without its brackets.
OneOrMany = BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)


class _Named(Settings, frozen=True):
    name: Name


def check_name(name: str, place: str = "") -> None:
    check(_Named, {"name": name}, place)


def yaml() -> YAML:
    """Keeps comments, quotes and order through an edit."""
    loader = YAML()
    loader.preserve_quotes = True
    loader.width = 4096
    loader.indent(sequence=4, offset=2)
    return loader


def load(path: Path) -> Any:
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
        document = yaml().load(text)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from error
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        line = "".join(text.split("\n")[mark.line :][:1]) if mark else ""
        mend = " Use plain spaces, not tabs or no-break spaces." if re.search("[\t\xa0]", line) else ""
        cause = str(getattr(error, "problem", None) or error).partition("\n")[0]
        raise UserError(f"{place} is not valid YAML: {cause}.{mend}") from error
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        # ruamel lets these through from a value that only looks like a date or a number, such as 2024-13-01.
        raise UserError(f"{path} has a value that YAML cannot read ({error}). Put it in quotation marks.") from error
    return CommentedMap() if document is None else document


def check[S: Settings](kind: type[S], document: Any, place: object = "") -> S:
    """Settings from a YAML document or a plain dict. `place` is the file that a message names."""
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        keys = (*fault["loc"], cause.key) if isinstance(cause, _UnknownKey) else fault["loc"]
        message = str(cause) if cause else f"{'.'.join(map(str, keys)) or 'the file'}: {fault['msg'].lower()}."
        line = _line(document, keys)
        where = f"{place}, line {line}" if line else place
        raise UserError(f"{where}: {message}" if where else message) from error


def _line(node: Any, keys: tuple[int | str, ...]) -> int | None:
    line = None
    for key in keys:
        if not isinstance(node, CommentedMap | CommentedSeq) or key not in (node.lc.data or {}):
            break
        line, node = node.lc.data[key][0] + 1, node[key]
    return line
