"""Gettext catalogs, PO and MO. Their source language is English."""

import gettext
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

import polars as pl
import polib
import webencodings

from tulkki.corpus.readers import formats, naming, text
from tulkki.corpus.readers.accelerators import without_accelerators
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.request import OtherLanguages, Request, Row, from_rows
from tulkki.errors import UserError
from tulkki.languages import base_code

MAX_BYTES = 100 * 2**20  # polib takes many times a catalog's size in memory
_CREDITS = re.compile(r"(?i)translator[-_ ]credits|your (names|emails)|_: (name|email) of translators.*", re.DOTALL)


def read(file: File, request: Request) -> pl.DataFrame:
    pair = request.pair
    with file.open() as stream:
        if len(stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise UserError(f"{file.name} has over {MAX_BYTES >> 20} MB, which is the limit for a catalog. Split it.")
    catalog = _parse_mo(file) if re.match(formats.MO, file.head) else _parse_po(file, request.encoding)
    locale = naming.locale_in_path(file.name) or catalog.metadata.get("Language")
    if not locale or base_code(locale) in (None, "en"):
        # Older catalogs name their language only in the file's name: fi.po, nemo-fi.po, fi/nemo.po.
        named = naming.in_file_name(file.plain_name.rpartition(".")[0], pair)
        last = re.search(r"(?:^|[-_.])([a-z]{2})(?:[-_][A-Z]{2})?(?:@\w+)?$", PurePosixPath(file.plain_name).stem)
        folder = re.search(r"(?:^|/)([a-z]{2})(?:[-_][A-Z]{2})?/[^/]+$", file.name)
        stated = last or (None if named else folder)
        locale = (stated and base_code(stated[1])) or (named and named[0]) or locale or pair.second
        locale = locale if base_code(locale) else pair.second
    if (pair.first, pair.second) != ("en", base_code(locale)):
        raise OtherLanguages(file.name, ["en", locale], pair)
    return from_rows(file.name, _rows(catalog))


def _parse_mo(file: File) -> Any:
    try:
        return polib.mofile(file.read())
    except (OSError, ValueError, struct.error) as error:
        raise UserError(f"{file.name} is damaged or cut short ({error}). Add its PO file instead.") from error


def _parse_po(file: File, encoding: str | None) -> Any:
    declared = re.search(rb'"Content-Type:[^"]*charset=([\w-]+)', file.head)
    charset = declared[1].decode() if declared else ""
    content = text.whole(file, encoding or (charset if webencodings.lookup(charset) else None))
    # polib ends a line wherever Python would, and takes a text of one line for a file's name.
    content = re.sub("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]", " ", content)
    try:
        return polib.pofile(f"{content}\n\n")
    except (OSError, ValueError, IndexError) as error:
        line = re.search(r"line (\d+)", str(error))
        place = f"{file.name}, line {line[1]}" if line else file.name
        raise UserError(f"{place} is not valid PO. `msgfmt --check` says what to mend.") from error


def _rows(catalog: Any) -> Iterator[Row]:
    form = _plural_rule(catalog.metadata.get("Plural-Forms", ""))
    for number, entry in enumerate(catalog, 1):
        if entry.obsolete or "fuzzy" in getattr(entry, "flags", ()) or _CREDITS.fullmatch(entry.msgid):
            continue
        for source, target in _forms(entry, form):
            if source.strip() and target.strip():
                yield (getattr(entry, "linenum", None) or number, *without_accelerators(source.strip(), target.strip()))


def _plural_rule(header: str) -> Callable[[int], int]:
    try:
        rule = gettext.c2py(header.partition("plural=")[2].partition(";")[0])
        return {count: rule(count) for count in (1, 5)}.__getitem__
    except ValueError, ZeroDivisionError:
        # A template's header is left unfilled, and gettext then uses the English rule.
        return lambda count: int(count != 1)


def _forms(entry: Any, form: Callable[[int], int]) -> list[tuple[str, str]]:
    if not entry.msgid_plural:
        # Zope and Plone use a key for the msgid, and give the English in a comment.
        default = re.search(r'(?ms)^Default: "(.*)"$', getattr(entry, "comment", ""))
        return [(default[1] if default else entry.msgid, entry.msgstr)]
    one, many = (entry.msgstr_plural.get(form(count), "") for count in (1, 5))
    if form(1) != form(5):
        return [(entry.msgid, one), (entry.msgid_plural, many)]
    # A language's only form has the count in it, which the English singular may lack: "One file".
    same = all(entry.msgid.count(sign) == one.count(sign) for sign in "%{")
    return [(entry.msgid if same else entry.msgid_plural, one)]
