"""A system: a model that Tulkki trains and keeps current, a combination of such models, or an outside command."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationInfo, field_validator, model_validator

from tulkki.languages import Direction
from tulkki.settings.base import Name, OneOrMany, Settings, checked_by

DEFAULT_RECIPE = "transformer"
BASELINE = "copy"
Units = Literal["bpe", "unigram", "word", "char", "byte"]
Embeddings = Literal["random", "skipgram"]
Optimiser = Literal["shampoo", "adam", "adadelta", "rmsprop", "sgd"]
# The kinds of system that are not trained, each with the keys that it takes beside its own.
UNTRAINED: dict[str, set[str]] = {"pivot": set(), "ensemble": {"rerank"}, "command": {"minutes"}}


@checked_by
def _direction(given: object) -> Direction:
    return given if isinstance(given, Direction) else Direction.parse(str(given))


def is_folder(parent: str) -> bool:
    """A parent is a system, such as en-bn/transformer, or the path of an exported model."""
    return not re.fullmatch(r"\w{2,3}(_\w+)?(-\w+)+(/[^/]+)?", parent)


def parts(system_id: str) -> tuple[Direction, str]:
    direction, _, name = system_id.partition("/")
    return Direction.parse(direction), name


def _system_id(given: object) -> str:
    direction, slash, name = str(given).partition("/")
    if not slash:
        example = direction if "-" in direction else "fi-en"
        raise ValueError(f"{given} is not a system. Give a direction and a name, such as {example}/transformer.")
    return f"{_direction(direction)}/{name}"


def _parent(given: object) -> str:
    if given == "auto":
        raise ValueError("name the parent, such as en-bn/transformer. `tulkki train --parent auto` chooses one.")
    return str(given) if is_folder(str(given)) else _system_id(given)


DirectionField = Annotated[Direction, BeforeValidator(_direction), PlainSerializer(str)]
Words = BeforeValidator(lambda given: shlex.split(given) if isinstance(given, str) else given)


class System(Settings, frozen=True):
    name: Name
    direction: DirectionField
    also: Annotated[tuple[DirectionField, ...], OneOrMany] = ()  # further directions of the same model
    recipe: str = DEFAULT_RECIPE
    # These four replace the recipe's.
    units: Units | None = None
    embeddings: Embeddings | None = None
    optimiser: Optimiser | None = None
    size: Literal["scaled", "published"] = "scaled"
    parent: Annotated[str, BeforeValidator(_parent)] | None = None
    only: Annotated[tuple[str, ...], OneOrMany] = ()  # the sources that it trains on, if not all
    freeze: Annotated[tuple[Literal["encoder", "decoder"], ...], OneOrMany] = ()
    back_translator: str | None = None
    round_trip: str | None = None
    teacher: str | None = None
    temperature: float | None = Field(None, ge=1, allow_inf_nan=False)
    pivot: Annotated[tuple[Annotated[str, BeforeValidator(_system_id)], ...], OneOrMany] = ()
    ensemble: Annotated[tuple[str, ...], OneOrMany] = ()
    rerank: bool = False
    command: Annotated[tuple[str, ...], Words] = ()
    minutes: float | None = Field(None, gt=0, allow_inf_nan=False)
    updates: int | None = Field(None, gt=0)
    seed: int = Field(1, ge=0, lt=2**31)

    @field_validator("back_translator", "round_trip", "teacher", "ensemble")
    @classmethod
    def _in_its_direction(cls, given: Any, info: ValidationInfo) -> Any:
        """These have only one possible direction, so a bare name will do."""
        if isinstance(given, tuple):
            return tuple(cls._in_its_direction(each, info) for each in given)
        if "direction" not in info.data:
            return given
        wanted = info.data["direction"]
        wanted = Direction(*wanted[::-1]) if info.field_name == "back_translator" else wanted
        found = _system_id(given if "/" in given else f"{wanted}/{given}")
        if parts(found)[0] != wanted:
            raise ValueError(f"{info.field_name} takes a system of {wanted}, and {found} is not one.")
        return found

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.minutes and self.updates:
            raise ValueError("give a budget in minutes or in updates, not both.")
        if self.name == BASELINE:
            raise ValueError(f"{BASELINE!r} is the baseline's name. Choose another.")
        if "command" in self.model_fields_set and not any(self.command[:1]):
            raise ValueError("the command is empty.")
        if self.parent and self.embeddings == "skipgram":
            raise ValueError("a child's embeddings come from its parent. Leave `embeddings` out.")
        if self.kind in UNTRAINED:
            given = self.model_dump(exclude_defaults=True, exclude={"name", "direction", self.kind})
            if others := [key for key in given if key not in UNTRAINED[self.kind]]:
                raise ValueError(f"a system with `{self.kind}` is not trained, so it takes no `{others[0]}`.")
        for key, needs in {"round_trip": "back_translator", "rerank": "ensemble"}.items():
            if getattr(self, key) and not getattr(self, needs):
                raise ValueError(f"`{key}` needs `{needs}` beside it.")
        for listed in (self.directions, self.ensemble):
            if twice := [each for each in listed if listed.count(each) > 1]:
                raise ValueError(f"{twice[0]} is named twice.")
        path = [code for leg in self.pivot for code in parts(leg)[0]]
        if path and path != [self.direction.source, path[1], path[1], self.direction.target]:
            source, target = self.direction
            raise ValueError(f"a pivot is two systems that meet in one language: [{source}-xx/NAME, xx-{target}/NAME].")
        return self

    @property
    def id(self) -> str:
        return f"{self.direction}/{self.name}"

    @property
    def kind(self) -> str:
        return next((kind for kind in UNTRAINED if getattr(self, kind)), "trained")

    @property
    def directions(self) -> tuple[Direction, ...]:
        return self.direction, *self.also

    @property
    def uses(self) -> list[str]:
        """The systems that translate for it."""
        return [*filter(None, [self.back_translator, self.round_trip, self.teacher]), *self.pivot, *self.ensemble]

    @property
    def needs(self) -> list[str]:
        """The systems that must have a model first."""
        return [self.parent, *self.uses] if self.parent and not is_folder(self.parent) else self.uses
