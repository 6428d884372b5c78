"""Recipes: an architecture, and the settings that suit each size of corpus."""

from pathlib import Path

from pydantic import BaseModel

from tulkki import shipped
from tulkki.errors import UserError
from tulkki.settings.base import Settings, check, load, suggestion

Options = dict[str, bool | int | float | str]


class Sizes(Settings, frozen=True):
    columns: list[str]
    rows: list[list[int | float]]


class Choice(BaseModel, frozen=True, defer_build=True):
    """What a recipe comes to for one corpus."""

    vocabulary: int
    updates: int
    beam: int
    fairseq: Options


class Recipe(Settings, frozen=True):
    description: str
    beam: int
    fairseq: Options
    shape: list[str]
    child: dict[str, float]
    sizes: Sizes

    @property
    def architecture(self) -> str:
        return str(self.fairseq["arch"])

    def choose(self, pairs: int, parent: Options | None = None) -> Choice:
        """The settings for so many pairs. `parent` holds the options of the model that training starts from."""
        rows = [dict(zip(self.sizes.columns, row, strict=True)) for row in self.sizes.rows]
        row = [row for row in rows if row.pop("pairs") <= pairs][-1]
        options = self.fairseq | row
        if parent:
            # Only numbers are taken, so that a parent from elsewhere cannot pass fairseq an option of its own.
            options |= {name: int(parent[name]) for name in self.shape}
            options |= {name: float(options[name]) * factor for name, factor in self.child.items()}
        vocabulary, updates = int(options.pop("vocabulary")), int(options.pop("updates"))
        return Choice(vocabulary=vocabulary, updates=updates, beam=self.beam, fairseq=options)


def files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped.RECIPES.glob("*.yaml"))}


def recipe(name: str) -> Recipe:
    known = files()
    if name not in known:
        raise UserError(f"Unknown recipe {name!r}. {suggestion(name, list(known))}")
    return check(Recipe, load(known[name]), known[name])
