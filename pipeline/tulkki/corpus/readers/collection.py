"""Folders and archives: finding the files that hold a pair's text among all the others."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from fnmatch import fnmatchcase

import polars as pl

from tulkki.corpus.readers import aligned, formats, naming
from tulkki.corpus.readers.files import File, in_archive
from tulkki.corpus.readers.request import NotForThisPair, Request
from tulkki.errors import UserError
from tulkki.languages import Pair, base_code
from tulkki.progress import say

_ARCHIVE = re.compile(r"(?i)\.(zip|whl|tar|tgz|tbz2|txz|tzst)$")
_PAPERWORK = re.compile(
    r"(?i)(^|/)(readme|licen[cs]e|copying|changelog|citation(?!s)|authors)[^/]*$|\.(ids|scores|md|pdf|html|py)$"
)


def wanted(name: str, files: list[File], members: list[str] | None, pair: Pair, stack: ExitStack) -> list[File]:
    """The files that may hold text, which stay readable as long as the stack is open."""
    files = list(_with_archives_opened(files, stack))
    if members:
        files = _matching(name, files, members)
    else:
        files = [file for file in files if not _PAPERWORK.search(file.plain_name)]
    return _wanted_catalogs(files, pair)


def _with_archives_opened(files: list[File], stack: ExitStack) -> Iterator[File]:
    """One level only, since an archive can hold itself."""
    for file in files:
        members = in_archive(file, stack) if _ARCHIVE.search(file.plain_name) else None
        yield from [file] if members is None else (File(f"{file.name}/{m.name}", m.open_raw) for m in members)


def _matching(name: str, files: list[File], members: list[str]) -> list[File]:
    chosen: dict[str, File] = {}
    for pattern in members:
        # Matching the end of a name makes a folder around the files no matter.
        end = pattern.removeprefix("./")
        found = [
            file for file in files if f"/{file.name}".endswith(f"/{end}") or fnmatchcase(f"/{file.name}", f"*/{end}")
        ]
        if not found:
            raise UserError(f"{name} has no member {pattern!r}. It has {some(files)}.")
        chosen |= {file.name: file for file in found}
    return list(chosen.values())


def _wanted_catalogs(files: list[File], pair: Pair) -> list[File]:
    """Drops other locales unopened, since a program can have hundreds, and an MO file whose PO file is there."""
    sources = {file.plain_name[:-3] for file in files if file.suffix == ".po"}
    return [
        file
        for file in files
        if not (file.suffix == ".mo" and file.plain_name[:-3] in sources)
        and not ((locale := naming.locale_in_path(file.name)) and base_code(locale) != pair.second)
    ]


def read(name: str, files: list[File], request: Request) -> pl.DataFrame:
    pair = request.pair
    plain = [file for file in files if formats.SUFFIXES.get(file.suffix) in (None, "sgml") and file.suffix != ".xml"]
    couples, single = _couples(plain, pair)
    if not couples and len(files) == len(plain) == 2 and not any(map(has_tabs, plain)):
        couples, single = [(plain[0], plain[1])], []
    frames = [aligned.read(left, right, request) for left, right in couples]
    unread = [file for file in single if len(files) > 1 and not (file.suffix == ".txt" and has_tabs(file))]
    taken = {file.name for file in (*unread, *(file for couple in couples for file in couple))}
    reasons, others = [], []
    for file in (file for file in files if file.name not in taken):
        if len(files) > 1 and _is_table_of_another_pair(file, pair):
            others.append(file)
            continue
        try:
            frames.append(formats.read(file, request))
        except NotForThisPair as error:
            reasons.append(error)
            if formats.kind(file) in ("table", "spreadsheet", "json", "parquet"):
                unread.append(file)
        except UserError as error:
            hint = f" To leave it out of {name}, name the other files with `members`." if len(files) > 1 else ""
            raise UserError(f"{error}{hint}") from error
    if not frames:
        if len(files) == len(reasons) == 1:
            raise reasons[0]
        held = f" It has {some(files)}." if files else ""
        raise NotForThisPair(f"{name} has no file of {pair} text that Tulkki knows.{held} Name files with `members`.")
    # A file in the rarer language that was left out is likely a loss that the user wants to hear of.
    lost = [f for f in unread if f.suffix in formats.SUFFIXES or aligned.language_in_name(f, pair) == pair.second]
    # So is text of no named language, unless the files are a program's.
    if not any(file.suffix in (".po", ".mo") for file in files):
        lost += [f for f in unread if f not in lost and f.suffix in ("", ".txt", ".src", ".tgt", ".trg")]
    if lost:
        say(f"{name}: passed over {some(lost)}, for want of a second language.")
    # A name such as my_fi_notes.tsv only seems to be another pair's.
    if others:
        say(f"{name}: passed over {some(others)}, as named for another pair. If that is wrong, rename them.")
    return pl.concat(frames, how="diagonal").with_columns(pl.col("^more_.*$").fill_null([]))


def _is_table_of_another_pair(file: File, pair: Pair) -> bool:
    """Only its name can say so, where other formats state their languages inside."""
    stating = ("catalog", "tmx", "xliff")
    return formats.SUFFIXES.get(file.suffix) not in stating and naming.other_pair_in_file_name(file.name, pair)


def _couples(files: list[File], pair: Pair) -> tuple[list[tuple[File, File]], list[File]]:
    """The files whose names differ only in the language, and the rest."""
    groups: dict[str, dict[str, File]] = defaultdict(dict)
    for file in files:
        if named := naming.in_file_name(file.plain_name, pair):
            # WMT's names differ in one more word.
            groups[re.sub(r"-(src|ref)\.", ".", named[1])].setdefault(named[0], file)
    couples = [(group[pair.first], group[pair.second]) for group in groups.values() if len(group) == 2]
    coupled = {file.name for couple in couples for file in couple}
    return couples, [file for file in files if file.name not in coupled]


def has_tabs(file: File) -> bool:
    return len(re.findall(rb"(?m)^[ \t]*+[^\t\n]++\t", file.head)) * 2 > file.head.count(b"\n") > 0


def some(files: list[File]) -> str:
    names = ", ".join(file.name for file in files[:5]) or "no files"
    return f"{names} and {len(files) - 5:,} more" if len(files) > 5 else names
