"""What the groups of commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tulkki.workspace import Workspace

DirectionArgument = Annotated[str, typer.Argument(metavar="DIRECTION", help="Source, then target, such as fi-en.")]
SystemOption = Annotated[str | None, typer.Option(metavar="NAME", help="The default is the best system on dev.")]

export = typer.Typer(no_args_is_help=True, help="Write a corpus, a model or a table for use elsewhere.")


def open_workspace(context: typer.Context) -> Workspace:
    from tulkki.workspace import Workspace

    return Workspace(context.obj)
