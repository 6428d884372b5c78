"""The command line. Commands import what they need when they run, so that --help answers at once."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from tulkki import __version__
from tulkki.cli import board, corpus, models, pins, project, service, sources
from tulkki.cli.base import export
from tulkki.errors import UserError
from tulkki.progress import say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _group in (project, sources, corpus, models, pins, board, service):
    app.add_typer(_group.app)
app.add_typer(export, name="export")


def _version(asked: bool) -> None:
    if asked:
        print(f"tulkki {__version__}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    workspace: Annotated[Path, typer.Option("-C", metavar="WORKSPACE", help="The workspace's folder.")] = Path(),
    _: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """From parallel text to clean corpora, translation models and a leaderboard."""
    context.obj = workspace


def main() -> None:
    # A short command makes little but modules, and would spend a fifth of its time searching those for cycles.
    gc.set_threshold(100_000)
    # A terminal that cannot show a sample of the text must not stop the command.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="tulkki")
    except UserError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
    except MemoryError:
        say("Memory ran out. Nothing was changed by the step that failed. Try a smaller file, or a larger machine.")
        sys.exit(1)
    finally:
        gc.freeze()
