"""The views of a sentence that filters judge. The sentence itself is never changed here."""

import polars as pl

from tulkki.corpus.patterns import ADDRESS, PLACEHOLDER

_TAG = r"</?[A-Za-z][\w:-]*(?: [^<>]*=[^<>]*)? ?/?>"
_SHORTCUT = r"(?i-u:\b(?:(?:ctrl|control|alt|shift|cmd|meta|super) ?\+ ?)+[a-z0-9]*)"
_DATE_FORMAT = r"%[-_]?[A-Za-z](?-u:\b)"
_MASKED = "|".join((PLACEHOLDER, _TAG, ADDRESS, _SHORTCUT, _DATE_FORMAT))
# Scripts that put no space between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"


def masked(texts: pl.Series) -> pl.Series:
    """Without placeholders, tags, addresses and shortcut keys, which belong to no language."""
    rows = texts.str.contains(r"[%{<@+]|://|www\.").arg_true()
    return texts.clone().scatter(rows, texts.gather(rows).str.replace_all(_MASKED, " ")) if len(rows) else texts


def words(masked: pl.Series) -> pl.Series:
    """Only the words, in lower case, with one space between them."""
    # A lone space is no match, which saves most of the replacements.
    gaps = r" ?[^\p{L}\p{M} \x{200C}\x{200D}][^\p{L}\p{M}]*|  [^\p{L}\p{M}]*"
    return masked.str.to_lowercase().str.replace_all(gaps, " ").str.strip_chars(" ")


def ends_sentence(texts: pl.Expr) -> pl.Expr:
    return texts.str.contains(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\x22' ]*$")


def tokenised(texts: pl.Series) -> bool:
    """Whether a tokeniser has set full stops and commas apart from their words."""
    apart = texts.str.contains(r"\S [.,](?: |$)").sum()
    return apart > texts.str.contains(r"[^ ][.,](?: |$)").sum()
