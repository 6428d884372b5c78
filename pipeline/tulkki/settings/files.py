"""The two kinds of YAML file in a workspace."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from tulkki.settings.base import Name, Settings
from tulkki.settings.cleaning import Cleaning
from tulkki.settings.sources import Monolingual, Source, TestSet
from tulkki.settings.systems import System


class PairFile(Settings, frozen=True):
    """corpora/PAIR.yaml"""

    sources: list[Source] = Field(default_factory=list)
    monolingual: list[Monolingual] = Field(default_factory=list)
    dev: Source | None = None
    tests: dict[Name, TestSet] = Field(default_factory=dict)
    systems: list[System] = Field(default_factory=list)

    @model_validator(mode="after")
    def _tags_train(self) -> Self:
        if any(source and source.tags for source in (self.dev, *self.tests.values())):
            raise ValueError("tags go on a training source. Remove them from the dev or test set.")
        return self

    @property
    def all_sources(self) -> list[Source]:
        return [*self.sources, *self.monolingual, *filter(None, [self.dev]), *self.tests.values()]


def _cron(given: str) -> str:
    from croniter import croniter

    if len(given.split()) != 5 or not croniter.is_valid(given):
        raise ValueError(f'{given!r} is not a schedule. Write five cron fields, such as "30 1 * * *" for 01:30.')
    return given


def _timezone(given: str) -> str:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(given).key
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"{given!r} is not a time zone. Use a name such as Europe/Helsinki.") from error


class Notifier(Settings, frozen=True):
    """One of Airflow's notifiers, by the full name of its class, and the arguments that it takes."""

    # Only Airflow's own, so that a YAML file cannot have other code imported.
    notifier: str = Field(pattern=r"^airflow\.providers(\.\w+)+$")
    options: dict[str, Any] = Field(default_factory=dict)


class WorkspaceFile(Settings, frozen=True):
    """tulkki.yaml"""

    format: int
    schedule: Annotated[str, AfterValidator(_cron)] = "0 2 * * *"
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    # The night starts no training after this long. One that has started runs to its end.
    night_minutes: float = Field(360, gt=0, allow_inf_nan=False)
    notify: list[Notifier] = Field(default_factory=list)
    cleaning: Cleaning = Field(default_factory=Cleaning)
