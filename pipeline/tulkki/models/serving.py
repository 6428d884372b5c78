"""Translates with any kind of system: a trained model, an ensemble, a pivot or an outside command."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models.model import CTRANSLATE2, Model
from tulkki.models.runs import Run, members, outside_system
from tulkki.models.translate import PLAIN, Request, Translation, Translator
from tulkki.workspace import Workspace


def n_best(workspace: Workspace, run: Run, lines: Iterable[str], request: Request) -> Iterator[list[Translation]]:
    match run.recipe:
        case "pivot":
            first, second = members(workspace, run)
            middle = translations(workspace, first, lines, replace(request, tags=(), best=1))
            return n_best(workspace, second, middle, request)
        case "ensemble":
            from tulkki.models.rerank import Reranker

            translator = Translator(
                [each.folder(workspace) for each in members(workspace, run)], run.direction, request
            )
            reranks = run.settings["rerank"]
            return translator(lines, Reranker.load(run.folder(workspace), translator.vocabulary) if reranks else None)
        case "command":
            from tulkki.models import outside

            if (system := outside_system(workspace, run)) is None:
                raise UserError(
                    f"The YAML no longer names the command that {run.direction}/{run.system} had. "
                    f"For a new one, run `tulkki train {run.direction} --name {run.system}`."
                )
            if request.tags or request.best > 1:
                raise UserError(f"{system.id} is an outside command, which takes no tag and gives one translation.")
            found = outside.translate(system, workspace.root, lines, request.chunk)
            return ([Translation(0, text)] for text in found)
    return Translator([run.folder(workspace)], run.direction, request)(lines)


def exported(folder: Path, direction: Direction, lines: Iterable[str], request: Request) -> Iterator[list[Translation]]:
    """Only in CTranslate2: fairseq would follow the options in a stranger's model.json, which can name code."""
    model = Model.open(folder)
    if not (folder / CTRANSLATE2).is_dir():
        raise UserError(f"{folder} holds no Transformer that runs alone, so it translates only in its workspace.")
    if direction not in model.directions:
        raise UserError(f"{folder} translates {', '.join(map(str, model.directions))}, not {direction}.")
    return Translator([folder], direction, request)(lines)


def translations(workspace: Workspace, run: Run, lines: Iterable[str], request: Request = PLAIN) -> Iterator[str]:
    return (found[0].text for found in n_best(workspace, run, lines, request))
