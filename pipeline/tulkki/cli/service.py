"""Commands that run the service."""

from enum import StrEnum
from typing import Annotated

import typer

from tulkki.cli.base import open_workspace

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
