"""Getting text in, and taking it out."""

from typing import TYPE_CHECKING, Annotated

import typer

from tulkki.cli.base import open_workspace

if TYPE_CHECKING:
    from tulkki.languages import Pair

app = typer.Typer()


@app.command()
def add(
    context: typer.Context,
    pair: Annotated[str, typer.Argument(metavar="PAIR", help="Two languages, such as en-fi.")],
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE...", help="A file, a folder, a URL, or two aligned files; or OPUS's names."),
    ] = None,
    dev: Annotated[bool, typer.Option("--dev", help="Use it as the dev set, which chooses models.")] = False,
    test: Annotated[str | None, typer.Option(metavar="NAME", help="Use it as a test set of this name.")] = None,
    monolingual: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="It is text in this language alone.")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="Keep the test set's sentences off the site.")] = False,
    opus: Annotated[bool, typer.Option("--opus", help="Add the named OPUS corpora, or choose suitable ones.")] = False,
    licence: Annotated[str | None, typer.Option("--licence", "--license", help="Such as CC-BY-4.0.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as windows-1252. The default is UTF-8.")] = None,
    columns: Annotated[str | None, typer.Option(help="Each language's column or heading: en=2,fi=3.")] = None,
    member: Annotated[list[str] | None, typer.Option(help="Read only this file of a folder or an archive.")] = None,
    sheet: Annotated[list[str] | None, typer.Option(help="Read only this sheet of a workbook.")] = None,
    weight: Annotated[float | None, typer.Option(help="How often training sees it. The default is 1.")] = None,
    max_pairs: Annotated[int | None, typer.Option(help="Use at most this many of its pairs.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Its domain or style, such as formal. May be repeated.")] = None,
) -> None:
    """Read a source of sentence pairs or of monolingual text, and register it."""
    import textwrap

    from tulkki.corpus import adding
    from tulkki.languages import Direction

    workspace = open_workspace(context)
    typed = Direction.parse(pair)
    results = adding.add(
        workspace,
        typed.pair,
        [] if opus else files or [],
        opus=_from_opus(typed.pair, files or []) if opus else [],
        dev=dev,
        test=test,
        monolingual=monolingual,
        tags=tag or None,
        private=private or None,
        members=member or None,
        sheets=sheet or None,
        columns=None if columns is None else adding.parse_columns(columns, typed, monolingual),
        encoding=encoding,
        licence=licence,
        weight=weight,
        max_pairs=max_pairs,
    )
    role = "the dev set" if dev else f"the test set {test}" if test else "training text"
    role, unit = ("monolingual text", "line") if monolingual else (role, "pair")
    for added in results:
        state = "added as" if added.new else "already"
        print(
            f"{added.source.label}: {added.pairs:,} {unit}{'s' * (added.pairs != 1)}, {state} {role} of {typed.pair}."
        )
        for example in added.examples[: 3 if len(results) == 1 else 1]:
            for code, sentence in example.items():
                shown = "".join(character for character in sentence if character >= " ")
                print(f"  {code}  {textwrap.shorten(shown, 110, placeholder=' …') if ' ' in shown else shown[:110]}")
    print(f"Next: tulkki build {typed.pair}")


@app.command()
def remove(
    context: typer.Context,
    pair: Annotated[str, typer.Argument(metavar="PAIR")],
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="Its name, as `build` prints it.")],
) -> None:
    """Take a source out of a pair's training text."""
    from tulkki.corpus import adding
    from tulkki.languages import Pair

    parsed = Pair.parse(pair)
    removed = adding.remove(open_workspace(context), parsed, source)
    stays = f" {', '.join(removed.places)} is not deleted." if removed.path else ""
    print(f"{removed.label} is out of {parsed}.{stays} Next: tulkki build {parsed} --accept, and train again.")


def _from_opus(pair: Pair, names: list[str]) -> list[str]:
    from tulkki.corpus import opus

    corpora = opus.available(pair)
    if not names:
        chosen, width = opus.suitable(corpora), max(len(corpus.name) for corpus in corpora)
        print(f"  {'OPUS':<{width}} {'pairs':>12} {'MB':>9}  kind (* is chosen)")
        for corpus in corpora:
            size = f"{corpus.pairs:>12,} {corpus.kilobytes * 1024 / 1e6:>9,.1f}"
            print(f"{'*' if corpus in chosen else ' '} {corpus.name:<{width}} {size}  {corpus.kind}", flush=True)
    return opus.choose(corpora, pair, names)
