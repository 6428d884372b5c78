"""Commands that train models and use them."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tulkki.cli.base import DirectionArgument, SystemOption, export, open_workspace
from tulkki.errors import UserError

if TYPE_CHECKING:
    from tulkki.languages import Direction
    from tulkki.workspace import Workspace

app = typer.Typer()


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Minutes = Annotated[float | None, option("Train for at most this long.")]
Updates = Annotated[int | None, option("Train for exactly this many updates.")]
Parent = Annotated[str | None, option("Start from this model, such as en-bn's best.", "DIRECTION[/NAME]|FOLDER|auto")]


@app.command()
def train(
    context: typer.Context,
    directions: Annotated[
        list[str], typer.Argument(metavar="DIRECTION...", help="Such as fi-en. Several make one multilingual model.")
    ],
    name: Annotated[str | None, option("The system's name on the leaderboard.")] = None,
    recipe: Annotated[str | None, option("One of `tulkki recipes`. The default is transformer.")] = None,
    minutes: Minutes = None,
    updates: Updates = None,
    seed: Annotated[int | None, option("The default is 1.")] = None,
    parent: Parent = None,
    only: Annotated[list[str] | None, option("Train on this source alone.", "SOURCE")] = None,
    freeze: Annotated[list[str] | None, option("Keep this part of the parent as it is.", "encoder|decoder")] = None,
    units: Annotated[str | None, option("What text is cut into.", "bpe|unigram|word|char|byte")] = None,
    embeddings: Annotated[str | None, option("How embeddings start.", "random|skipgram")] = None,
    optimiser: Annotated[str | None, option("In place of the recipe's.", "shampoo|adam|adadelta|rmsprop|sgd")] = None,
    size: Annotated[str | None, option("Sized to the corpus, or as in the paper.", "scaled|published")] = None,
    back_translate: Annotated[
        bool | None, option("Also train on the target's monolingual text.", None, "--back-translate")
    ] = None,
    back_translator: Annotated[str | None, option("The reverse system that translates it.", "NAME")] = None,
    round_trip: Annotated[str | None, option("The system that checks back-translations.", "NAME|none")] = None,
    teacher: Annotated[str | None, option("Train a small, fast model on this system's output.", "NAME")] = None,
    temperature: Annotated[float | None, option("1 takes each text by its size; more evens them out.")] = None,
    pivot: Annotated[
        list[str] | None, option("Chain two systems through this language, or name both.", "LANGUAGE|DIRECTION/NAME")
    ] = None,
    ensemble: Annotated[list[str] | None, option("Translate with these systems together.", "NAME")] = None,
    rerank: Annotated[
        bool | None, option("Rerank the best system's or the ensemble's output.", None, "--rerank")
    ] = None,
) -> None:
    """Build what is missing, train a system, score it and publish the leaderboard."""
    from tulkki.languages import Direction
    from tulkki.plan import jobs, requests
    from tulkki.plan.steps import Systems, When

    workspace, options = open_workspace(context), {key: value for key, value in context.params.items() if value != ()}
    del options["directions"]
    system = requests.register(workspace, [*map(Direction.parse, directions)], **options)
    jobs.train(workspace, system, When.CHANGED)
    _show(workspace, Systems(workspace).served(system))


def _show(workspace: Workspace, directions: list[Direction]) -> None:
    from tulkki.leaderboard import terminal
    from tulkki.plan import jobs

    index = jobs.publish(workspace, directions[0].pair)
    terminal.show(workspace, directions)
    print(f"The site is at {index}")


@app.command("bake-off")
def bake_off(
    context: typer.Context,
    direction: DirectionArgument,
    recipes: Annotated[list[str] | None, typer.Argument(metavar="[RECIPE]...", help="The default is all.")] = None,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Train each with the seeds from 1 to this.")] = 1,
    minutes: Minutes = None,
    updates: Updates = None,
    parent: Parent = None,
) -> None:
    """Train several recipes on one direction, with equal budgets."""
    from tulkki.languages import Direction
    from tulkki.plan.bake_off import bake_off

    workspace, parsed = open_workspace(context), Direction.parse(direction)
    failures = bake_off(workspace, parsed, recipes or [], seeds, minutes, updates, parent)
    _show(workspace, [parsed])
    if failures:
        raise UserError(f"These failed, for the causes given above: {', '.join(failures)}.")


@app.command()
def translate(
    context: typer.Context,
    direction: DirectionArgument,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Plain text. The default is stdin.")] = None,
    system: Annotated[
        str | None, option("Or an exported model's path. The default is the best on dev.", "NAME")
    ] = None,
    tag: Annotated[list[str] | None, option("Write as in the sources that have this tag.", "TAG")] = None,
    beam: Annotated[int | None, typer.Option(min=1, max=100, help="The default is the recipe's.")] = None,
    n_best: Annotated[
        int | None, typer.Option(min=1, max=100, help="Print so many for each line: its number, a score, the text.")
    ] = None,
) -> None:
    """Translate to stdout, line for line."""
    from tulkki.languages import Direction
    from tulkki.models import serving
    from tulkki.models.stream import translate_stream
    from tulkki.models.translate import Request
    from tulkki.plan.selection import chosen

    parsed, request = Direction.parse(direction), Request(tuple(tag or ()), beam, n_best or 1)
    if system and "/" in system:
        model = partial(serving.exported, Path(system), parsed)
    else:
        workspace = open_workspace(context)
        model = partial(serving.n_best, workspace, chosen(workspace, parsed, system))
    with file.open("rb") if file else sys.stdin.buffer as source:
        translate_stream(model, request, bool(n_best), source, sys.stdout.buffer)


@app.command()
def recipes(context: typer.Context) -> None:
    """List the architectures that `train --recipe` takes."""
    from tulkki.models.recipes import files, recipe
    from tulkki.workspace import MARKER

    workspace = open_workspace(context) if (context.obj / MARKER).exists() else None
    for name in files(workspace):
        print(f"{name:<20} {' '.join(recipe(workspace, name).description.split())}".rstrip())


@export.command("model")
def export_model(
    context: typer.Context, direction: DirectionArgument, folder: Path, system: SystemOption = None
) -> None:
    """Write a model with its card, to run without Tulkki or to be a parent elsewhere."""
    from tulkki.languages import Direction
    from tulkki.plan.export import export_model
    from tulkki.plan.selection import chosen

    workspace = open_workspace(context)
    export_model(workspace, chosen(workspace, Direction.parse(direction), system, trained=True), folder)
    print(f"Wrote {folder}. Its README.md says how to use it.")
