"""The DAGs' forms as Airflow draws them. It folds no section, so all that a first run needs is at the top."""

from typing import Any, get_args

from airflow.sdk import Param

from tulkki.settings.systems import Embeddings, Optimiser, Units

Field = dict[str, Any]


def _field(title: str, description: str, kind: str = "string", **schema: object) -> Field:
    return {"default": None, "title": title, "description": description, "type": ["null", kind], **schema}


def _lines(title: str, description: str) -> Field:
    return _field(title, description, "array", items={"type": "string"})


def _choice(title: str, description: str, *choices: str) -> Field:
    return _field(title, description, enum=[None, *choices])


def _switch(title: str, description: str) -> Field:
    return _field(title, description, "boolean", default=False)


def rebuilding() -> dict[str, Param]:
    why = "Pairs, one a line, whose corpus is held back for shrinking and is right as it is now."
    return {"accept": Param(**_lines("Accept a smaller corpus", why))}


def training(recipes: list[str]) -> dict[str, Param]:
    first = {
        "direction": _field("Direction", "Source, then target, such as fi-en. Several make one multilingual model."),
        "sources": _lines(
            "Files and URLs",
            "New text, one source a line: a URL, a file in the workspace such as data/notes.xlsx, "
            "or two aligned ones such as data/notes.en + data/notes.fi.",
        ),
        "opus": _lines("OPUS", "One name a line, such as Tatoeba; or auto, to take suitable ones."),
        "parent": _field("Parent", "A direction to start from, such as es-en; or auto."),
        "name": _field("Name", "The system's name on the leaderboard."),
        "minutes": _field("Minutes", "Train for at most this long.", "number"),
        "updates": _field("Updates", "Or for exactly this many updates.", "integer"),
    }
    sections = {
        "Optional: about the new text": {
            "licence": _field("Licence", "Such as CC-BY-4.0."),
            "columns": _field("Columns", "Only where a file's cannot be told apart, such as en=2,fi=3."),
            "encoding": _field("Encoding", "Of files that are not UTF-8, such as windows-1252."),
        },
        "Optional: model and training": {
            "recipe": _choice("Recipe", "The default is transformer.", *recipes),
            "seed": _field("Seed", "The default is 1.", "integer"),
            "units": _choice("Units", "What text is cut into.", *get_args(Units)),
            "embeddings": _choice("Embeddings", "How they start.", *get_args(Embeddings)),
            "optimiser": _choice("Optimiser", "In place of the recipe's.", *get_args(Optimiser)),
            "size": _choice("Size", "Scaled to the corpus, or as in the paper.", "scaled", "published"),
            "only": _lines("Only these sources", "One a line, as the corpus report names them."),
            "freeze": _lines("Freeze", "Keep this part of the parent as it is: encoder or decoder."),
            "temperature": _field("Temperature", "1 takes each text by its size; more evens them out.", "number"),
        },
        "Optional: back-translation and teachers": {
            "monolingual": _lines("Monolingual text", "New text in one language: a file or a URL on each line."),
            "monolingual_language": _field("Its language", "The default is the target, or for a teacher the source."),
            "back_translate": _switch("Back-translate", "Also train on the target's monolingual text."),
            "back_translator": _field("Back-translator", "The reverse system's name. The default is the best one."),
            "round_trip": _field("Round trip", "The system that checks back-translations; or none."),
            "teacher": _field("Teacher", "Train a small, fast model on this system's output."),
        },
        "Optional: pivots and ensembles": {
            "pivot": _lines("Pivot", "A language to go through, such as en; or two systems, as fi-en/NAME."),
            "ensemble": _lines("Ensemble", "The systems that translate together, one name a line."),
            "rerank": _switch("Rerank", "Rerank the best system's or the ensemble's output."),
        },
    }
    rest = {key: field | {"section": name} for name, fields in sections.items() for key, field in fields.items()}
    return {key: Param(**field) for key, field in (first | rest).items()}
