"""Commands on the leaderboard."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tulkki.cli.base import DirectionArgument, export, open_workspace
from tulkki.errors import UserError
from tulkki.progress import say

if TYPE_CHECKING:
    from tulkki.leaderboard.board import Table
    from tulkki.workspace import Workspace

app = typer.Typer()
judge = typer.Typer(no_args_is_help=True, help="Have a speaker compare two systems, blind.")
app.add_typer(judge, name="judge")

Directions = Annotated[list[str] | None, typer.Argument(metavar="[DIRECTION]...", help="By default, all.")]
Test = Annotated[str | None, typer.Option(metavar="NAME", help="The test set, where there are several.")]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if it is not UTF-8.")]
Baseline = Annotated[str | None, typer.Option(metavar="NAME", help="Add each system's gain over this one.")]
Moses = Annotated[bool, typer.Option("--moses", help="Add Moses-tokenised BLEU, to compare with older work.")]


@app.command()
def leaderboard(
    context: typer.Context,
    directions: Directions = None,
    json: Annotated[bool, typer.Option("--json", help="Print a list of rows as JSON.")] = False,
) -> None:
    """Show the scores, and where the site is."""
    from tulkki.languages import Direction

    workspace = open_workspace(context)
    wanted = [Direction.parse(each) for each in directions] if directions else None
    if json:
        from tulkki.leaderboard import board, exports

        print(exports.as_json(board.tables(workspace, wanted)), end="")
        return
    from tulkki.leaderboard.terminal import show

    show(workspace, wanted)
    if (index := workspace.site / "index.html").is_file():
        print(f"The site is at {index}")


@app.command()
def publish(context: typer.Context) -> None:
    """Score what is unscored, such as a new test set, and write the site again."""
    from tulkki.plan import jobs

    print(f"The site is at {jobs.publish(open_workspace(context))}")


@app.command()
def submit(
    context: typer.Context,
    direction: DirectionArgument,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="One a system: plain text, or WMT's SGML or XML.")
    ],
    name: Annotated[str | None, typer.Option(metavar="N", help="The system's name. By default, its file's.")] = None,
    test: Test = None,
    encoding: Encoding = None,
) -> None:
    """Score other systems' output."""
    from tulkki.corpus.build import build
    from tulkki.languages import Direction
    from tulkki.leaderboard import submissions, terminal
    from tulkki.plan import jobs

    workspace, parsed = open_workspace(context), Direction.parse(direction)
    outputs = submissions.read_outputs(workspace, parsed, files, name, encoding)
    build(workspace, parsed.pair)
    submissions.submit(workspace, parsed, test, outputs)
    index = jobs.publish(workspace, parsed.pair)
    terminal.show(workspace, [parsed])
    print(f"The site is at {index}")


@app.command()
def withdraw(
    context: typer.Context,
    direction: DirectionArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that it was submitted under.")],
    test: Annotated[str | None, typer.Option(metavar="NAME", help="The default is every test set.")] = None,
) -> None:
    """Take a submitted output off the leaderboard."""
    from tulkki.languages import Direction
    from tulkki.leaderboard import site, submissions

    workspace, parsed = open_workspace(context), Direction.parse(direction)
    print(f"{parsed}/{name} is withdrawn from {', '.join(submissions.withdraw(workspace, parsed, name, test))}.")
    print(f"The site is at {site.publish(workspace)}")


@export.command("table")
def export_table(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .csv, .json, .md or .tex.")],
    directions: Directions = None,
    moses: Moses = False,
    baseline: Baseline = None,
) -> None:
    """Write the leaderboard's tables, with their signatures."""
    from tulkki.leaderboard.exports import FORMATS
    from tulkki.store import replacing

    write = FORMATS.get(file.suffix.lower()[1:])
    if write is None or file.is_dir():
        raise UserError(f"{file} names no format. Name a file that ends in .csv, .json, .md or .tex.")
    text = write(_tables(open_workspace(context), directions, moses, baseline))
    with replacing(file) as draft:
        draft.write_text(text, encoding="utf-8")
    print(f"Wrote {file}")


@export.command("outputs")
def export_outputs(context: typer.Context, direction: DirectionArgument, folder: Path) -> None:
    """Write each system's scored translations, as FOLDER/TEST/SYSTEM.txt."""
    from tulkki.leaderboard.exports import write_outputs

    workspace = open_workspace(context)
    for table in _tables(workspace, [direction]):
        if table.private:
            say(f"{table.test} is private, and is left out.")
            continue
        write_outputs(workspace, table, folder / table.test)
        print(f"Wrote {folder / table.test}, in the order of `tulkki show {direction} test --name {table.test}`.")


@app.command()
def freeze(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as acl-2027.")],
    directions: Directions = None,
    moses: Moses = False,
    baseline: Baseline = None,
) -> None:
    """Keep today's leaderboard under a name, for a paper to cite."""
    from tulkki.leaderboard import frozen, site

    workspace = open_workspace(context)
    frozen.freeze(workspace, name, _tables(workspace, directions, moses, baseline))
    print(f"The frozen board is at {site.publish(workspace).parent / 'frozen' / name / 'index.html'}")


@judge.command("sheet")
def judge_sheet(
    context: typer.Context,
    direction: DirectionArgument,
    systems: Annotated[tuple[str, str], typer.Argument(metavar="SYSTEM SYSTEM")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .xlsx or .csv.")],
    test: Test = None,
    sentences: Annotated[int, typer.Option(min=1, help="How many to ask about.")] = 100,
) -> None:
    """Write a blind, shuffled A/B sheet for a speaker to fill in."""
    from tulkki.languages import Direction
    from tulkki.leaderboard.judging import write_sheet

    sheet = write_sheet(open_workspace(context), Direction.parse(direction), systems, test, sentences, file)
    print(f"{file} asks about {len(sheet.sentences):,} sentences of {sheet.test}, on which the two systems differ.")
    say(f"Once it is filled in: tulkki judge read {file}")


@judge.command("read")
def judge_read(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    name: Annotated[str, typer.Option("--judge", metavar="NAME", help="Tells several speakers apart.")] = "",
    encoding: Encoding = None,
) -> None:
    """Put a filled sheet's wins, ties and losses on the board."""
    from tulkki.leaderboard import judging, site
    from tulkki.leaderboard.verdicts import Verdict

    workspace = open_workspace(context)
    sheet, found = judging.read_sheet(workspace, file, name, encoding)
    print(Verdict(sheet.systems, name, found.wins, found.ties, found.losses, current=True))
    print(f"The site is at {site.publish(workspace)}")


def _tables(
    workspace: Workspace, directions: list[str] | None, moses: bool = False, baseline: str | None = None
) -> list[Table]:
    from tulkki.languages import Direction
    from tulkki.leaderboard.board import board
    from tulkki.settings.base import suggestion

    wanted = [Direction.parse(each) for each in directions or []]
    found = board(workspace, wanted or None)
    missing = sorted(set(wanted) - {standings.direction for standings in found})
    if missing or not found:
        which = missing[0] if missing else "The board"
        raise UserError(f"{which} has no scores yet. Train a system, or submit an outside system's output.")
    if moses:
        from tulkki.leaderboard.moses import add_moses_bleu

        for standings in found:
            add_moses_bleu(workspace, standings)
    tables = [table for standings in found for table in standings.tables]
    names = sorted({entry.name for table in tables for entry in table.entries})
    if baseline is not None and baseline not in names:
        raise UserError(f"No table has a row {baseline!r}. {suggestion(baseline, names)}")
    return [replace(table, baseline=baseline) for table in tables]
