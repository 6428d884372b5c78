"""Reading XML one unit at a time, with nothing loaded from outside the file."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from tulkki.corpus.readers import text
from tulkki.corpus.readers.files import File
from tulkki.errors import UserError

LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's codes, not its words.
_CODES = frozenset({"bpt", "ept", "ph", "it", "ut"})
# White space, as HTML, C and RTF write it.
_BREAK = re.compile(r"(?i)(?:<br ?/?>|&nbsp;|\\(?:tab|line|par|[nrt])|\s)++")


def elements(file: File, *tags: str, encoding: str | None = None) -> Iterator[Any]:
    """Each element with one of these names, in any namespace. It is gone once the next is asked for."""
    with file.open() as stream:
        options = {"resolve_entities": "internal", "load_dtd": False, "no_network": True, "remove_comments": True}
        try:
            for _, element in etree.iterparse(stream, tag=[f"{{*}}{t}" for t in tags], encoding=encoding, **options):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except (etree.XMLSyntaxError, LookupError) as error:
            cause = str(getattr(error, "msg", error)).replace("\n", "")
            raise UserError(f"{file.name} is not valid XML: {cause}. Mend it there, or export it again.") from error


def name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def words(element: Any) -> str:
    """The text of a segment, without its inline codes."""
    return "" if element is None else text.unwrap(_inner(element))


def _parts_words(code: Any) -> bool:
    """A code for white space, as TMX, XLIFF 1.2 and XLIFF 2 mark one, or XLIFF 2's for a control character."""
    if name(code) not in ("ph", "x", "cp"):
        return False
    marked = (code.get("type"), code.get("ctype"), code.get("subType"))
    stands_for = [code.text, code.get("equiv-text"), code.get("equiv"), _original(code)]
    return (
        name(code) == "cp"
        or bool({"lb", "xlf:lb"} & set(marked))
        or any(map(_BREAK.fullmatch, filter(None, stands_for)))
    )


def _original(code: Any) -> str | None:
    """XLIFF 2 keeps a code's own text apart, at the top of its unit."""
    if key := code.get("dataRef"):
        return str(
            code.xpath(
                "string(ancestor::*[local-name()='unit'][1]/*[local-name()='originalData']/*[@id=$key])", key=key
            )
        )
    return None


def _inner(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        if _parts_words(child):
            parts.append("\n")
        # SDL keeps what a reviser struck out.
        elif name(child) and name(child) not in _CODES and child.get("mtype") != "x-sdl-deleted":
            parts.append(_inner(child))
        parts.append(child.tail or "")
    return "".join(parts)
