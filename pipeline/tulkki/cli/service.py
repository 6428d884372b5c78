"""Commands that run the service, and that steer what it does at night."""

from enum import StrEnum
from typing import Annotated

import typer

from tulkki.cli.base import DirectionArgument, SystemOption, open_workspace

app = typer.Typer()


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


@app.command()
def up(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="P")] = 8080,
    host: Annotated[str, typer.Option(help="Where to listen. The default lets only this machine in.")] = "127.0.0.1",
) -> None:
    """Run Airflow for the workspace: nightly rebuilds, the training form and the leaderboard."""
    from tulkki.service.up import up

    up(open_workspace(context), host, port)


@app.command()
def worker(
    context: typer.Context,
    queue: Annotated[Queue, typer.Argument(metavar="cpu|gpu", help="gpu trains, and cpu does the rest.")],
    service: Annotated[str, typer.Option(metavar="URL", help="Where `tulkki up` is.")] = "http://127.0.0.1:8080",
    jobs: Annotated[int | None, typer.Option(min=1, help="Tasks at once. The default is 3 for cpu, 1 for gpu.")] = None,
) -> None:
    """Do the work of a service that runs on another machine."""
    from tulkki.service.up import worker

    worker(open_workspace(context), queue, service, jobs or (3 if queue == Queue.CPU else 1))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []})
def airflow(context: typer.Context) -> None:
    """Run one of Airflow's own commands on the workspace's service."""
    from tulkki.service.up import airflow

    airflow(open_workspace(context), context.args)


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
