"""A system: a model that Tulkki trains and keeps current."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.settings.base import Name, OneOrMany, Settings

DEFAULT_RECIPE = "transformer"
BASELINE = "copy"


def _direction(given: object) -> Direction:
    try:
        return given if isinstance(given, Direction) else Direction.parse(str(given))
    except UserError as error:
        raise ValueError(error) from error


def is_folder(parent: str) -> bool:
    """A parent is a system, such as en-bn/transformer, or the path of an exported model."""
    return not re.fullmatch(r"\w{2,3}(_\w+)?(-\w+)+(/[^/]+)?", parent)


def _parent(given: object) -> str:
    if given == "auto":
        raise ValueError("name the parent, such as en-bn/transformer. `tulkki train --parent auto` chooses one.")
    if is_folder(str(given)):
        return str(given)
    direction, slash, name = str(given).partition("/")
    if not slash:
        raise ValueError(f"a parent needs its system's name too, such as {given}/transformer.")
    return f"{_direction(direction)}/{name}"


DirectionField = Annotated[Direction, BeforeValidator(_direction), PlainSerializer(str)]


class System(Settings, frozen=True):
    name: Name
    direction: DirectionField
    recipe: str = DEFAULT_RECIPE
    parent: Annotated[str, BeforeValidator(_parent)] | None = None
    only: Annotated[tuple[str, ...], OneOrMany] = ()  # the sources that it trains on, if not all
    freeze: Annotated[tuple[Literal["encoder", "decoder"], ...], OneOrMany] = ()
    minutes: float | None = Field(None, gt=0, allow_inf_nan=False)
    updates: int | None = Field(None, gt=0)
    seed: int = Field(1, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.minutes and self.updates:
            raise ValueError("give a budget in minutes or in updates, not both.")
        if self.name == BASELINE:
            raise ValueError(f"{BASELINE!r} is the baseline's name. Choose another.")
        return self

    @property
    def id(self) -> str:
        return f"{self.direction}/{self.name}"
