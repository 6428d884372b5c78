"""Cells that stay text in a spreadsheet."""

import re

import polars as pl

# A spreadsheet runs a cell that starts with =, +, - or @, and reads one that starts with a quote as quoted.
_ACTIVE = "'*[=+\\-@\"]"


def guarded(cells: pl.Expr) -> pl.Expr:
    return cells.str.replace(f"^({_ACTIVE})", "'$1")


def unguarded(cell: str) -> str:
    return cell[1:] if re.match(f"'{_ACTIVE}", cell) else cell
