"""Which format a file is in, and which function reads it."""

import re
from importlib import import_module

import polars as pl

from tulkki.corpus.readers import text
from tulkki.corpus.readers.files import File
from tulkki.corpus.readers.request import NotForThisPair, Request
from tulkki.errors import UserError

# By name, so that a format's library is imported only when a file needs it.
READERS = {
    "table": "table.read_delimited",
    "text": "table.read_delimited",
    "spreadsheet": "table.read_spreadsheet",
    "json": "records.read_json",
    "parquet": "records.read_parquet",
    "catalog": "catalogs.read",
    "tmx": "memories.read_tmx",
    "xliff": "memories.read_xliff",
    "wmt": "wmt.read_xml",
}
_PROLOGUE = rb"(?s)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
MO = rb"\xde\x12\x04\x95|\x95\x04\x12\xde"
_STARTS = {
    "spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "catalog": MO + rb"|(?:\s*#[^\n]*\n)*+\s*msg(?:id|ctxt) +\"",
    "tmx": _PROLOGUE + rb"<tmx[\s>]",
    "xliff": _PROLOGUE + rb"<(?:\w+:)?xliff[\s>]",
    "wmt": _PROLOGUE + rb"<dataset[\s>]",
    "sgml": _PROLOGUE + rb"<(?i:mteval|srcset|refset|tstset)[\s>]",
    "web page": rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype html|html|head|body)[\s>]",
    "kind of XML": rb"\s*<\?xml",
    "PDF file": rb"%PDF-",
    "7z, RAR or Zstandard archive": rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
    "json": rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
}
SUFFIXES = {
    **dict.fromkeys((".tsv", ".csv", ".tab"), "table"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "spreadsheet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".po", ".mo"), "catalog"),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xliff"),
    **dict.fromkeys((".sgm", ".sgml"), "sgml"),
    ".parquet": "parquet",
    ".tmx": "tmx",
}


def kind(file: File) -> str:
    """By the first bytes, and then by the name. Plain text is what remains."""
    head = file.head.removeprefix(b"\xef\xbb\xbf")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        # The signs are all ASCII, which UTF-16 only pads with zeros.
        head = head[2:].replace(b"\0", b"")
    found = next((name for name, start in _STARTS.items() if re.match(start, head)), None)
    named = SUFFIXES.get(file.suffix)
    if found == "kind of XML" and named in ("tmx", "xliff"):
        return named
    # Some programs export TSV under the name .xls.
    return found or ("table" if named == "spreadsheet" and file.suffix == ".xls" else named) or "text"


def read(file: File, request: Request) -> pl.DataFrame:
    found = kind(file)
    if found == "sgml":
        raise NotForThisPair(f"{file.name} holds one language. Give the source's file and the reference's together.")
    if found not in READERS:
        raise NotForThisPair(f"{file.name} is a {found}, which Tulkki does not read. Give TSV, CSV, xlsx, TMX or PO.")
    module, function = READERS[found].split(".")
    frame: pl.DataFrame = getattr(import_module(f"{__package__}.{module}"), function)(file, request)
    return frame


def one_side(file: File, language: str, encoding: str | None) -> pl.Series:
    found = kind(file)
    if found in ("sgml", "wmt"):
        from tulkki.corpus.readers import wmt

        lines = wmt.sgml_lines(file, encoding) if found == "sgml" else wmt.xml_lines(file, language, encoding)
        return text.one_line(pl.Series(lines, dtype=pl.String))
    if found not in ("text", "table"):
        raise UserError(f"{file.name} is not plain text ({found}). Give a file with one sentence a line.")
    return text.lines(file, encoding)
