"""Commands that choose which of a system's models serves."""

from typing import Annotated

import typer

from tulkki.cli.base import DirectionArgument, SystemOption, open_workspace

app = typer.Typer()


@app.command()
def models(context: typer.Context, direction: DirectionArgument) -> None:
    """List each system's models, and which one it uses."""
    from tulkki.languages import Direction
    from tulkki.plan import pins

    for line in pins.listing(open_workspace(context), Direction.parse(direction)):
        print(line)


@app.command()
def pin(
    context: typer.Context,
    direction: DirectionArgument,
    system: SystemOption = None,
    model: Annotated[str | None, typer.Option(help="Go back to this one, as `tulkki models` names it.")] = None,
) -> None:
    """Hold a system at its model, or at an earlier one, so that no training replaces it."""
    from tulkki.languages import Direction
    from tulkki.plan import jobs, pins
    from tulkki.plan.ensure import ensure
    from tulkki.plan.steps import Score

    workspace = open_workspace(context)
    run = pins.pin(workspace, Direction.parse(direction), system, model)
    print(f"{run.direction}/{run.system} is pinned to {run.model}, trained on {run.time:%Y-%m-%d}.", flush=True)
    ensure(workspace, Score(run.direction))
    jobs.publish(workspace, run.direction.pair)


@app.command()
def unpin(context: typer.Context, direction: DirectionArgument, system: SystemOption = None) -> None:
    """Let training replace a system's model again."""
    from tulkki.languages import Direction
    from tulkki.plan import pins

    run = pins.unpin(open_workspace(context), Direction.parse(direction), system)
    print(f"{run.direction}/{run.system} keeps {run.model} until a training does at least as well on dev.")
