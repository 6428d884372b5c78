"""Recipes: an architecture, and the settings that suit each size of corpus."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, FiniteFloat, model_validator

from tulkki import shipped
from tulkki.errors import UserError
from tulkki.settings.base import Settings, check, load, suggestion
from tulkki.settings.systems import UNTRAINED, Embeddings, Optimiser, System, Units
from tulkki.workspace import Workspace

Options = dict[str, bool | int | float | str]
# fairseq would take these and do nothing, because Tulkki's own loop decides what they set.
DECIDED = {
    "a system's `minutes` or `updates`": ("max_epoch", "max_update", "stop_time_hours", "patience"),
    "a system's `seed`": ("seed",),
    "a system's `parent`": ("restore_file", "finetune_from_model"),
    "`max_tokens`": ("batch_size", "max_sentences", "update_freq"),
    "TULKKI_PRECISION": ("fp16", "bf16", "amp"),
    "`label_smoothing` and `r_drop`": ("task", "criterion"),
}


def _options(given: Options) -> Options:
    options = {name.lstrip("-").replace("-", "_"): value for name, value in given.items()}
    for instead, names in DECIDED.items():
        if found := [name for name in names if name in options]:
            raise ValueError(f"fairseq's {found[0]} has no effect here. Use {instead}.")
    for name in ("vocabulary", "updates", "max_tokens"):
        if type(value := options.get(name, 1)) is not int or value < 1:
            raise ValueError(f"{name} must be a whole number above zero, not {value!r}.")
    return options


Given = Annotated[Options, AfterValidator(_options)]
Factor = Annotated[float, Field(ge=0, le=1000)]


class Sizes(Settings, frozen=True):
    columns: list[str]
    rows: list[list[int | FiniteFloat]]

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        if self.columns[:3] != ["pairs", "vocabulary", "updates"] or not self.rows:
            raise ValueError("sizes needs rows, and columns that start with pairs, vocabulary, updates.")
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"each row of sizes needs {len(self.columns)} numbers, one for each column.")
        for row in self.rows:
            _options(dict(zip(self.columns, row, strict=True)))
        return self

    def row(self, pairs: int) -> Options:
        rows = sorted(self.rows)
        reached = [row for row in rows if row[0] <= pairs] or rows[:1]
        return dict(zip(self.columns[1:], reached[-1][1:], strict=True))


class Choice(Settings, frozen=True):
    """What a recipe comes to for one corpus."""

    units: Units
    vocabulary: int = Field(gt=0, le=1_000_000)
    embeddings: Embeddings
    updates: int = Field(gt=0)
    beam: int
    fairseq: Options


class Recipe(Settings, frozen=True):
    description: str = ""
    extends: str | None = None
    units: Units = "bpe"
    embeddings: Embeddings = "random"
    optimiser: Optimiser = "shampoo"
    optimisers: dict[Optimiser, Given] = Field(default_factory=dict)
    beam: int = Field(5, gt=0)
    model: Given = Field(default_factory=dict)
    fairseq: Given = Field(default_factory=dict)
    published: Given = Field(default_factory=dict)
    shape: list[str] = Field(default_factory=list)
    scale: dict[str, Factor] = Field(default_factory=dict)
    child: dict[str, Factor] = Field(default_factory=dict)
    sizes: Sizes | None = None

    @property
    def design(self) -> Options:
        """What a parent must have in common with its child."""
        return self.model | {"units": self.units}

    def choose(self, pairs: int, parent: Options | None = None) -> Choice:
        """The settings for so many pairs. `parent` holds the options of the model that training starts from."""
        assert self.sizes
        options = self.sizes.row(pairs) | {"optimizer": self.optimiser} | self.optimisers.get(self.optimiser, {})
        for factors in (self.scale, self.child if parent else {}):
            scaled = {name: float(options[name]) * factor for name, factor in factors.items() if name in options}
            options |= {name: round(value) if type(options[name]) is int else value for name, value in scaled.items()}
        options |= self.model | self.fairseq
        if parent:
            # Only numbers are taken, so that a parent from elsewhere cannot pass fairseq an option of its own.
            options |= {name: int(parent[name]) for name in self.shape if name in parent}
        own = {name: options.pop(name) for name in ("vocabulary", "updates")}
        own |= {"units": self.units, "embeddings": "random" if parent else self.embeddings, "beam": self.beam}
        return check(Choice, own | {"fairseq": options})


def files(workspace: Workspace | None) -> dict[str, Path]:
    """A workspace's own recipes, after the shipped ones."""
    found = {path.stem: path for path in sorted(shipped.RECIPES.glob("*.yaml"), key=lambda path: path.stem)}
    for path in sorted((workspace.root / "recipes").glob("[!.]*")) if workspace else []:
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        if is_yaml and (found.setdefault(path.stem, path) != path or path.stem in UNTRAINED):
            raise UserError(f"{path} has the name of another recipe, or of a kind of system. Rename it.")
    return found


def _lineage(workspace: Workspace | None, name: str | None) -> dict[Path, Recipe]:
    """A recipe's file, and then those that it extends."""
    known, found = files(workspace), dict[Path, Recipe]()
    while name:
        if name not in known:
            raise UserError(f"Unknown recipe {name!r}. {suggestion(name, list(known))}")
        if (path := known[name]) in found:
            raise UserError(f"{path} extends itself. Make it extend a shipped recipe.")
        found[path] = check(Recipe, load(path), path)
        name = found[path].extends
    if not found[path].sizes or "arch" not in found[path].model:
        raise UserError(f"{path} needs a line such as `extends: transformer`.")
    return found


def own_files(workspace: Workspace, name: str) -> list[Path]:
    """The user's files among those that make a recipe."""
    if (shipped.RECIPES / f"{name}.yaml").is_file():
        return []
    return [path for path in _lineage(workspace, name) if path.parent != shipped.RECIPES]


def recipe(workspace: Workspace | None, name: str) -> Recipe:
    merged: dict[str, Any] = {}
    for each in reversed((lineage := _lineage(workspace, name)).values()):
        merged = _merge(merged, each.model_dump(exclude_unset=True))
    path, first = next(iter(lineage.items()))
    # What the extended recipe says of itself may no longer hold.
    found = Recipe.model_validate(merged | {"description": first.description})
    assert found.sizes
    rates = (name for each in found.optimisers.values() for name, value in each.items() if not isinstance(value, str))
    numbers = {*found.sizes.columns[1:], *rates}
    # A shipped recipe's factors may be for columns that the user's own table lacks.
    own = [each for file, each in lineage.items() if file.parent != shipped.RECIPES]
    if unknown := {name for each in own for name in (*each.scale, *each.child)} - numbers:
        raise UserError(f"{path} scales {min(unknown)}, which is no number of its sizes or optimisers.")
    if unknown := {*found.shape, "max_tokens"} - {*numbers, *found.model, *found.fairseq}:
        raise UserError(f"{path} gives {min(unknown)} no value. Set it under `fairseq`.")
    return found


def _merge(base: Any, more: Any) -> Any:
    """An empty mapping clears what it extends."""
    if isinstance(base, dict) and isinstance(more, dict) and more:
        return base | {key: _merge(base.get(key), value) for key, value in more.items()}
    return more


def of(workspace: Workspace, system: System) -> Recipe:
    """A system's recipe, with the settings that the system replaces."""
    found = recipe(workspace, system.recipe)
    changes = system.model_dump(include={"units", "embeddings", "optimiser"}, exclude_none=True)
    if system.size == "published":
        if not found.published:
            raise UserError(f"The recipe {system.recipe} has no published size.")
        changes["fairseq"] = found.fairseq | found.published
    return found.model_copy(update=changes)
