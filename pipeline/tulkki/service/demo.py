"""The demo: real text, the three DAGs, and a leaderboard, in a few minutes."""

import shlex
import sys
from pathlib import Path

import polars as pl

from tulkki import shipped
from tulkki.corpus.build import latest
from tulkki.languages import Direction
from tulkki.leaderboard import terminal
from tulkki.models.serving import translations
from tulkki.plan.selection import chosen
from tulkki.service.embedded import run_dags
from tulkki.workspace import Workspace

SHOWN = [Direction("en", "fi"), Direction("en", "uz"), Direction("en", "as")]
SAMPLES = 3


def demo(folder: Path) -> None:
    workspace = Workspace.create(folder)
    workspace.copy_pairs(shipped.CORPORA / "demo")
    run_dags(workspace, {"rebuild_corpora": {}, "train_pair": {}, "publish_leaderboard": {}})
    terminal.show(workspace)
    for direction in SHOWN:
        run = chosen(workspace, direction, None)
        dev = pl.read_parquet(latest(workspace, direction.pair).folder(workspace) / "dev.parquet", glob=False)
        sources, references = dev.filter(pl.col("first").str.len_chars() < 50).head(SAMPLES).select(direction.columns)
        print(f"\n{direction}/{run.system}, on the first short sentences of its dev set:")
        for source, output, reference in zip(sources, translations(workspace, run, sources), references, strict=True):
            print(f"  {source}\n    model:      {output}\n    translator: {reference}")
    tulkki = (
        f"{shlex.quote(sys.argv[0]) if Path(sys.argv[0]).name == 'tulkki' else 'tulkki'} -C {shlex.quote(str(folder))}"
    )
    print(
        "\nThese are small models of interface text, each trained for a few minutes at most. They cannot translate"
        "\nother kinds of text, and the Uzbek and Assamese ones had too few pairs to learn much at all."
        f"\n\nNext:\n  echo 'The file could not be saved.' | {tulkki} translate en-fi"
        f"\n  {tulkki} add en-fi YOUR_FILE.tsv\n  {tulkki} train en-fi --parent en-de --minutes 20"
    )
