"""How corpora are cleaned."""

from tulkki.settings.base import Settings


class Cleaning(Settings, frozen=True):
    language_model: str | None = None
