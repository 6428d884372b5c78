"""Commands that train models and use them."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tulkki.cli.base import DirectionArgument, SystemOption, export, open_workspace

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    direction: DirectionArgument,
    recipe: Annotated[str | None, typer.Option(help="One of `tulkki recipes`. The default is transformer.")] = None,
    parent: Annotated[
        str | None,
        typer.Option(metavar="DIRECTION[/NAME]|FOLDER|auto", help="Start from this model, such as en-bn's best."),
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help="Train on this source alone.")] = None,
    freeze: Annotated[
        list[str] | None, typer.Option(metavar="encoder|decoder", help="Keep this part of the parent as it is.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The system's name on the leaderboard.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Train for at most this long.")] = None,
    updates: Annotated[int | None, typer.Option(help="Train for exactly this many updates.")] = None,
    seed: Annotated[int | None, typer.Option(help="The default is 1.")] = None,
) -> None:
    """Build what is missing, train a system, score it and publish the leaderboard."""
    from tulkki.languages import Direction
    from tulkki.leaderboard import terminal
    from tulkki.plan import jobs, requests
    from tulkki.plan.steps import When

    workspace = open_workspace(context)
    options = {"recipe": recipe, "parent": parent, "minutes": minutes, "updates": updates, "seed": seed}
    system = requests.register(workspace, Direction.parse(direction), name, only=only, freeze=freeze, **options)
    jobs.train(workspace, system, When.CHANGED)
    index = jobs.publish(workspace, system.direction.pair)
    terminal.show(workspace, [system.direction])
    print(f"The site is at {index}")


@app.command()
def translate(context: typer.Context, direction: DirectionArgument, system: SystemOption = None) -> None:
    """Translate stdin to stdout, line for line."""
    from tulkki.languages import Direction
    from tulkki.models.stream import translate_stream
    from tulkki.plan.selection import chosen

    workspace = open_workspace(context)
    run = chosen(workspace, Direction.parse(direction), system)
    translate_stream(run.folder(workspace), sys.stdin.buffer, sys.stdout.buffer)


@app.command()
def recipes() -> None:
    """List the architectures that `train --recipe` takes."""
    from tulkki.models.recipes import files, recipe

    for name in files():
        print(f"{name:<16} {recipe(name).description}")


@export.command("model")
def export_model(
    context: typer.Context, direction: DirectionArgument, folder: Path, system: SystemOption = None
) -> None:
    """Write a model with its card, to run without Tulkki or to be a parent elsewhere."""
    from tulkki.languages import Direction
    from tulkki.plan.export import export_model
    from tulkki.plan.selection import chosen

    workspace = open_workspace(context)
    export_model(workspace, chosen(workspace, Direction.parse(direction), system), folder)
    print(f"Wrote {folder}. Its README.md says how to use it.")
