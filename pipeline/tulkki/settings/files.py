"""The two kinds of YAML file in a workspace."""

from pydantic import Field

from tulkki.settings.base import Name, Settings
from tulkki.settings.cleaning import Cleaning
from tulkki.settings.sources import Source, TestSet
from tulkki.settings.systems import System


class PairFile(Settings, frozen=True):
    """corpora/PAIR.yaml"""

    sources: list[Source] = Field(default_factory=list)
    dev: Source | None = None
    tests: dict[Name, TestSet] = Field(default_factory=dict)
    systems: list[System] = Field(default_factory=list)


class WorkspaceFile(Settings, frozen=True):
    """tulkki.yaml"""

    format: int
    schedule: str = "0 2 * * *"
    cleaning: Cleaning = Field(default_factory=Cleaning)
