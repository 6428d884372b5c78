"""Where a pair's text comes from."""

from pydantic import Field

from tulkki.settings.base import Settings


class Source(Settings, frozen=True):
    path: str | list[str] | None = None
    licence: str | None = None
    weight: float = Field(1, gt=0, le=100)
    max_pairs: int | None = Field(None, gt=0)


class TestSet(Source, frozen=True):
    private: bool = False
