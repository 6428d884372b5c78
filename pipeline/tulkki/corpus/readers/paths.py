"""Reading a source's paths, whatever they are: a file, a folder, an archive, or two aligned files."""

from contextlib import ExitStack
from pathlib import Path

import polars as pl

from tulkki.corpus.readers import aligned, collection, formats, single
from tulkki.corpus.readers.files import File, in_archive, in_folder
from tulkki.corpus.readers.request import Request, with_references
from tulkki.errors import UserError
from tulkki.languages import language
from tulkki.settings.sources import Source, TestSet


def read(paths: list[Path], source: Source, request: Request) -> pl.DataFrame:
    """`paths` ends with a test set's further references."""
    references = source.reference_files if isinstance(source, TestSet) else []
    own = paths[: len(paths) - len(references)]
    if source.sheets and not (
        len(own) == 1 and (own[0].is_dir() or source.members or formats.kind(File.at(own[0])) == "spreadsheet")
    ):
        raise UserError(f"{own[0].name} is no workbook, so it has no `sheets`. Remove that setting.")
    frame = _read_one(own[0], source, request) if len(own) == 1 else aligned.read(*_two_files(own), request)
    for (tag, _), path in zip(references, paths[len(own) :], strict=True):
        code = language(tag)
        if code not in request.pair:
            raise UserError(f"{source.label} has references in {tag}, which is not in {request.pair}. Remove them.")
        lines = formats.one_side(File.at(path), code, request.encoding)
        aligned.check_lengths(source.label, len(frame), path.name, len(lines))
        frame = with_references(frame, request.pair.column(code), [lines])
    if frame.is_empty() and request.only:
        raise UserError(f"{source.label} has no {request.only} text in it. Give a source that has some.")
    if frame.is_empty():
        raise UserError(f"{source.label} has no translated {request.pair} pairs in it. Give a source that has some.")
    return frame


def _two_files(paths: list[Path]) -> tuple[File, File]:
    left, right = paths
    if left.is_dir() or right.is_dir():
        raise UserError(f"{left.name} and {right.name} are not two aligned files. Add a folder by itself.")
    if left.samefile(right):
        raise UserError(f"{left.name} is given twice. Give one file for each language.")
    if left.name == right.name:
        return File.at(left, "/".join(left.parts[-2:])), File.at(right, "/".join(right.parts[-2:]))
    return File.at(left), File.at(right)


def _read_one(path: Path, source: Source, request: Request) -> pl.DataFrame:
    file = File.at(path)
    with ExitStack() as stack:
        members = in_folder(path) if path.is_dir() else in_archive(file, stack)
        if members is None:
            if source.members:
                raise UserError(f"{path.name} is no folder or archive, so it has no `members`. Remove that setting.")
            return single.read(file, request.only, request) if request.only else formats.read(file, request)
        if source.wheel:
            # Catalogs that lie elsewhere are templates, or the data of the package's tests.
            catalogs = [member for member in members if member.suffix in (".po", ".mo")]
            members = [member for member in catalogs if "/LC_MESSAGES/" in member.name] or catalogs
        name = source.wheel or path.name
        files = collection.wanted(name, members, source.members, request.pair, stack)
        return (
            single.read_all(name, files, request.only, request)
            if request.only
            else collection.read(name, files, request)
        )
