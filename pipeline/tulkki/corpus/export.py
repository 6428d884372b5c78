"""A corpus version as text: on a stream to look at, or in files for other tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl
from lxml import etree

from tulkki import __version__
from tulkki.corpus import sources
from tulkki.corpus.readers.markup import LANG
from tulkki.corpus.spreadsheet import guarded
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.settings.base import suggestion
from tulkki.store import replacing
from tulkki.workspace import Workspace

# XML cannot hold these, and an untouched reference may.
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{FFFE}\x{FFFF}]"


def show(workspace: Workspace, corpus: Corpus, order: Direction, part: str, name: str | None, out: BinaryIO) -> None:
    if name and name not in corpus.tests:
        known = suggestion(name, list(corpus.tests)) if corpus.tests else "It has none."
        raise UserError(f"{order.pair} has no test set {name!r}. {known}")
    columns = [pl.col(column) for column in order.columns]
    if part == "test":
        files = {f"tests/{each}": columns for each in corpus.tests if name in (None, each)}
    elif part == "monolingual":
        files = {part: [pl.col("language"), pl.col("text")]} if corpus.monolingual_inputs else {}
    elif part == "rejected":
        files = {part: [guarded(column) for column in (*columns, pl.col("reason"), pl.col("origin"))]}
        if corpus.monolingual_inputs:
            sides = [
                pl.when(language=code).then(guarded(pl.col("text"))).otherwise(pl.lit("")).alias(code) for code in order
            ]
            files["monolingual-rejected"] = [*sides, pl.format("monolingual, {}", "reason"), guarded(pl.col("origin"))]
    else:
        files = {part: columns}
    for file, shown in files.items():
        table = pl.scan_parquet(corpus.folder(workspace) / f"{file}.parquet", glob=False).select(shown).collect()
        out.writelines(_lines(table))


def export(workspace: Workspace, corpus: Corpus, order: Direction, target: Path) -> list[str]:
    """Writes each part as two aligned files, TSV and TMX, and returns their names. Private test sets stay behind."""
    folder = corpus.folder(workspace)
    for name, given in workspace.pair_file(order.pair).tests.items():
        if given.private and not (name in corpus.tests and corpus.tests[name].private):
            raise UserError(f"This version was built before {name} became private. Run `tulkki build {order.pair}`.")
    parts = {"train": "train", "dev": "dev"}
    parts |= {f"test.{name}": f"tests/{name}" for name, test in corpus.tests.items() if not test.private}
    _spare_sources(workspace, target.resolve(), list(parts))
    written = []
    for part, file in parts.items():
        table = pl.read_parquet(folder / f"{file}.parquet", glob=False).select(order.columns)
        if table.is_empty():
            continue
        for suffix, columns in {"tsv": order.columns, **dict(zip(order, order.columns, strict=True))}.items():
            with replacing(target / f"{part}.{suffix}") as draft, draft.open("wb") as out:
                out.writelines(_lines(table.select(columns)))
        with replacing(target / f"{part}.tmx") as draft:
            _write_tmx(table, order, corpus.licences, draft)
        written.append(part)
    with replacing(target / "report.html") as draft:
        draft.write_bytes((folder / "report.html").read_bytes())
    return written


def _spare_sources(workspace: Workspace, target: Path, parts: list[str]) -> None:
    """An export has the names that people give their own files, such as train.en."""
    for pair in workspace.pairs():
        try:
            given = workspace.pair_file(pair).all_sources
        except UserError:
            continue
        for path in (path.resolve() for source in given for path in sources.local(workspace, pair, source) or []):
            if target.is_relative_to(path) or (path.parent == target and path.stem in parts):
                raise UserError(f"Exporting there would change {path}, a source of {pair}. Name another folder.")


def _lines(table: pl.DataFrame) -> Iterator[bytes]:
    for chunk in table.iter_slices(20_000):
        yield chunk.select((pl.concat_str(pl.all(), separator="\t") + "\n").str.join()).item().encode()


def _write_tmx(table: pl.DataFrame, order: Direction, licences: list[str], path: Path) -> None:
    about = {
        "creationtool": "Tulkki",
        "creationtoolversion": __version__,
        "o-tmf": "Tulkki",
        "segtype": "sentence",
    }
    header = etree.Element("header", about, adminlang="en", srclang=order.source, datatype="plaintext")
    for licence in licences:
        etree.SubElement(header, "prop", type="x-licence").text = licence
    with etree.xmlfile(str(path), encoding="UTF-8") as out:
        out.write_declaration()
        with out.element("tmx", version="1.4"):
            out.write(header, "\n")
            with out.element("body"):
                for row in table.select(pl.all().str.replace_all(_NOT_XML, " ")).iter_rows():
                    unit = etree.Element("tu")
                    for language, sentence in zip(order, row, strict=True):
                        etree.SubElement(etree.SubElement(unit, "tuv", {LANG: language}), "seg").text = sentence
                    out.write(unit, "\n")
