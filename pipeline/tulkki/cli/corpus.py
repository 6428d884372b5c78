"""Commands that build a corpus, and show or export it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tulkki.cli.base import export, open_workspace

app = typer.Typer()

PairArgument = Annotated[str, typer.Argument(metavar="PAIR", help="Such as en-fi. Columns come in this order.")]


class Part(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"
    MONOLINGUAL = "monolingual"
    REJECTED = "rejected"


@app.command()
def build(
    context: typer.Context,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="[PAIR]...", help="By default, every pair.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Ask whether remote sources have changed.")] = False,
    relearn: Annotated[
        bool, typer.Option("--relearn", help="Train language identification again, on today's workspace.")
    ] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Take a version that is held back for shrinking.")] = False,
) -> None:
    """Fetch, clean and split corpora, and say what each filter dropped."""
    from tulkki.corpus import build as building
    from tulkki.corpus.summary import Summary, sizes
    from tulkki.corpus.versions import current, is_held_back
    from tulkki.errors import UserError
    from tulkki.languages import Pair
    from tulkki.progress import say

    workspace = open_workspace(context)
    chosen = list(dict.fromkeys(map(Pair.parse, pairs))) if pairs else list(workspace.pairs())
    chosen = [pair for pair in chosen if pairs or not building.textless(workspace, pair)]
    if not chosen:
        print("There is nothing to build yet. Add text with `tulkki add en-fi FILE`.")
    chosen, failed = building.fetch_all(workspace, chosen, refresh)
    for pair in chosen:
        try:
            last = current(workspace, pair)
            corpus = building.build(workspace, pair, relearn=relearn, accept=accept, tell=False)
        except (UserError, OSError) as error:
            say(f"{pair}: {error}")
            failed = True
            continue
        if last and last.files == corpus.files:
            if is_held_back(workspace, pair):
                failed = True
                continue
            print(f"{pair}: up to date, version {corpus.version}, {sizes(corpus.train_pairs, corpus.monolingual)}")
        else:
            print(*Summary.load(corpus.folder(workspace)).lines(), sep="\n")
        print(f"  Report: {corpus.folder(workspace) / 'report.html'}", flush=True)
    if failed:
        raise typer.Exit(1)


@app.command()
def show(
    context: typer.Context,
    pair: PairArgument,
    part: Annotated[Part, typer.Argument(metavar="train|dev|test|monolingual|rejected")],
    name: Annotated[str | None, typer.Option("--name", help="One test set; by default, all of them.")] = None,
) -> None:
    """Print a part of a corpus as TSV. Rejected pairs come with their reason and origin."""
    import sys

    from tulkki.corpus import export as exporting
    from tulkki.corpus.build import latest
    from tulkki.errors import UserError
    from tulkki.languages import Direction

    if name and part != Part.TEST:
        raise UserError(f"--name chooses a test set. Write `tulkki show {pair} test --name {name}`.")
    workspace, order = open_workspace(context), Direction.parse(pair)
    exporting.show(workspace, latest(workspace, order.pair), order, part, name, sys.stdout.buffer)
    sys.stdout.buffer.flush()


@export.command("corpus")
def export_corpus(context: typer.Context, pair: PairArgument, folder: Path) -> None:
    """Write a clean corpus as aligned text, TSV and TMX."""
    from tulkki.corpus import export as exporting
    from tulkki.corpus.build import latest
    from tulkki.languages import Direction

    workspace, order = open_workspace(context), Direction.parse(pair)
    parts = exporting.export(workspace, latest(workspace, order.pair), order, folder)
    print(f"{folder} holds report.html, and as .{order.source}, .{order.target}, .tsv and .tmx: {', '.join(parts)}")
