"""How corpora are cleaned."""

from tulkki.settings.base import Settings

GLOTLID = "glotlid"


class Cleaning(Settings, frozen=True):
    # The path of a pretrained fastText model, or GLOTLID. By default, one is trained on the workspace's own text.
    language_model: str | None = None
