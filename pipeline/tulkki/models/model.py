"""A model's folder. `model.json` says what it is and how to run it."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from tulkki.corpus.spelling import Rules
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.recipes import Options, Recipe
from tulkki.settings.systems import DirectionField
from tulkki.store import replacing

FORMAT = 2
MANIFEST = "model.json"
# With the manifest, these are all that another workspace needs to take the model as a parent.
PARENT_FILES = ("weights.npz", "pieces.json", "source.spm", "target.spm", "lexicon.npz", "seen.parquet")
CTRANSLATE2, DICTIONARY = "ctranslate2", "dictionary.json"  # only some models have these


class Model(BaseModel, frozen=True, defer_build=True):
    format: int = FORMAT
    direction: DirectionField
    also: list[DirectionField] = []
    design: Options | None = None  # what a child must have in common with it
    fairseq: Options
    beam: int
    rules: Rules  # the source language's spelling, as it was in training
    more_rules: dict[str, Rules] = {}  # the same for its other source languages
    lower_first: bool = False  # whether it reads a sentence with its first letter in lower case
    sentences: int  # the most that it translates at once
    longest: int  # the same in pieces
    stretch: float  # target pieces for each source piece
    licences: list[str]

    @property
    def directions(self) -> list[Direction]:
        return [self.direction, *self.also]

    def rules_of(self, language: str) -> Rules:
        return self.more_rules.get(language, self.rules)

    def suits(self, recipe: Recipe) -> bool:
        """Whether a child with this recipe can start from it. Format 1 had one design for each `arch`."""
        return recipe.design == (self.design or {"arch": self.fairseq.get("arch", ""), "units": "bpe"})

    def save(self, folder: Path) -> None:
        with replacing(folder / MANIFEST) as draft:
            draft.write_bytes(self.model_dump_json(indent=2).encode())

    @staticmethod
    def open(folder: Path) -> Model:
        missing = [name for name in (MANIFEST, *PARENT_FILES) if not (folder / name).is_file()]
        if missing:
            raise UserError(f"{folder} is not a whole Tulkki model: it has no {missing[0]}.")
        try:
            model = Model.model_validate_json((folder / MANIFEST).read_bytes())
        except ValidationError as error:
            raise UserError(f"{folder / MANIFEST} is damaged, or from a newer Tulkki.") from error
        if model.format > FORMAT:
            raise UserError(
                f"{folder} has format {model.format}, and this Tulkki reads up to {FORMAT}. Upgrade Tulkki."
            )
        return model
