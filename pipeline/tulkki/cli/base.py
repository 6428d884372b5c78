"""What the groups of commands share."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from tulkki.workspace import Workspace

export = typer.Typer(no_args_is_help=True, help="Write a corpus, a model or a table for use elsewhere.")


def open_workspace(context: typer.Context) -> "Workspace":
    from tulkki.workspace import Workspace

    return Workspace(context.obj)
