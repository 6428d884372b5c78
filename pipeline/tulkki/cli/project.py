"""Commands on the workspace as a whole."""

from pathlib import Path
from typing import Annotated

import typer

from tulkki.cli.base import export, open_workspace

app = typer.Typer()


@app.command()
def init(
    context: typer.Context,
    examples: Annotated[bool, typer.Option("--examples", help="Copy the shipped corpora's YAML in.")] = False,
) -> None:
    """Make a workspace."""
    from tulkki import shipped
    from tulkki.workspace import Workspace

    workspace = Workspace.create(context.obj)
    if examples:
        workspace.copy_pairs(shipped.CORPORA)
    print(f"{workspace.root} is a workspace. Next: {'tulkki build' if examples else 'tulkki add en-fi FILE'}")


@app.command()
def status(context: typer.Context) -> None:
    """Say what is stale and why, what is running, and what failed last night."""
    from tulkki.plan.status import status

    for line in status(open_workspace(context)):
        print(line)


@app.command()
def gc(
    context: typer.Context,
    keep: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Also drop each system's unused models, but for its newest N."),
    ] = None,
) -> None:
    """Free the disk of what nothing names. It is safe beside running jobs."""
    from tulkki.plan.gc import collect

    print(f"Freed {collect(open_workspace(context), keep) / 1e6:,.1f} MB.")


@export.command("study")
def export_study(context: typer.Context, folder: Path) -> None:
    """Write a workspace with today's settings and corpora and no models, in which the same commands train again."""
    from tulkki.plan.study import export_study

    export_study(open_workspace(context), folder)
    print(f"{folder} is a workspace with today's corpora, private test sets too. Train there to repeat the study.")


@app.command()
def demo(context: typer.Context) -> None:
    """Fetch real text and run the three DAGs on it, in the folder `demo` or the one that -C names."""
    from tulkki.service.demo import demo

    demo(Path("demo") if context.obj == Path() else context.obj)
