"""Commands on the workspace as a whole."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(
    context: typer.Context,
    examples: Annotated[bool, typer.Option("--examples", help="Copy the shipped corpora's YAML in.")] = False,
) -> None:
    """Make a workspace."""
    import shutil

    from tulkki import shipped
    from tulkki.languages import Pair
    from tulkki.workspace import Workspace

    workspace = Workspace.create(context.obj)
    for example in sorted(shipped.CORPORA.glob("*.yaml")) if examples else []:
        if Pair.parse(example.stem) not in workspace.pairs():
            shutil.copy(example, workspace.corpora)
    print(f"{workspace.root} is a workspace. Next: {'tulkki build' if examples else 'tulkki add en-fi FILE'}")
