"""Finding a table's header, and its two columns of text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, zip_longest

from tulkki.corpus.readers import naming, telling
from tulkki.corpus.readers.request import NotForThisPair, Request
from tulkki.errors import UserError
from tulkki.languages import Pair, base_code, language_name
from tulkki.progress import say

TITLE_ROWS = 20
MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Layout:
    """Indices from 0: the header's row, if there is one, and the columns of the pair's languages."""

    header: int | None
    first: int
    second: int


def find(name: str, rows: list[list[str]], request: Request, header: int | None = None) -> Layout:
    """`rows` are the table's first rows. A format that always has a header names its row."""
    pair, rows = request.pair, [row[:MAX_COLUMNS] for row in rows]
    header = _header(rows, request) if header is None else header
    if (above := sum(sum(bool(cell.strip()) for cell in row) > 1 for row in rows[: header or 0])) > 2:
        say(f"{name}: {above} rows above the header are taken for a title. If they are pairs, move them below it.")
    headings = [] if header is None else [cell.strip() for cell in rows[header]]
    body = [row for row in rows[0 if header is None else header + 1 :] if "".join(row).strip()]
    columns: list[Sequence[str]] = list(zip_longest(*body, fillvalue=""))
    columns += [()] * (len(headings) - len(columns))
    languages = [naming.in_heading(heading, pair) for heading in headings]
    if request.only:
        column = _one_column(name, headings, columns, request.only, request)
        return Layout(header, column, column)
    named = all(languages.count(code) == 1 for code in pair)
    if request.columns and not (named and isinstance(request.columns, list)):
        return Layout(header, *chosen(name, request, headings, len(columns)))
    if named:
        first, second = map(languages.index, pair)
        refuse_swapped(name, columns[first], columns[second], pair)
        return Layout(header, first, second)
    others = [heading for heading in headings if naming.any_language(heading) not in (None, *pair)]
    if others and not set(pair) <= set(languages):
        raise NotForThisPair(f"{name} has a column for {others[0]!r}, and not both of {pair}. {_advice(pair)}")
    return Layout(
        header, *(_by_language_columns(name, headings, columns, pair) or _by_text(name, headings, columns, request))
    )


def _header(rows: list[list[str]], request: Request) -> int | None:
    given = request.columns.values() if isinstance(request.columns, dict) else []
    wanted = {heading.casefold() for heading in given if isinstance(heading, str)}
    filled = [index for index, row in enumerate(rows) if "".join(row).strip()]
    pairs_above, likely, nameless = 0, None, language_name(request.pair.second) == request.pair.second
    # What every row repeats is a label and no heading, as in `eng<TAB>fin<TAB>Yes.<TAB>Kyllä.`
    wide = [set(row) for row in rows if len(row) > 3]
    labels = set.intersection(*wide) if len(wide) * 2 > len(filled) > 1 else set()
    for index in filled[:TITLE_ROWS]:
        cells = [cell.strip() for cell in rows[index] if cell.strip() and cell not in labels]
        languages = {naming.in_heading(cell, request.pair) for cell in cells} - {None}
        found = wanted & {cell.casefold() for cell in cells}
        if len(languages) == 2 or (wanted and found == wanted):
            return index
        # `Source<TAB>Lähde` is a pair, so a header needs two signs; and weak signs count only at the top.
        signs = len(languages) + len({cell.casefold() for cell in cells if naming.is_role(cell)})
        # One language's table needs only one sign, in its first row or under a title.
        if signs and request.only and (index == filled[0] or (len(cells) > 1 and not pairs_above)):
            return index
        # One heading may be mistyped, or be a language that Tulkki has no name for.
        names = [cell for cell in cells if len(cell) > 3 and naming.in_heading(cell, request.pair)]
        half = any(len(each) > 3 for each in found) or (nameless and len(names) == 1)
        likely = index if half and len(cells) > 1 and not pairs_above else likely
        if signs and pairs_above < 3:
            signs += sum(naming.is_aside(cell) for cell in cells) * (len(cells) > 2)
            signs += sum(naming.any_language(cell) not in (None, *request.pair) for cell in cells)
            if signs > 1:
                return index
        pairs_above += len(cells) > 1
    return likely


def chosen(name: str, request: Request, headings: list[str], width: int) -> tuple[int, int]:
    """The columns, or the files, that the `columns` setting names."""
    first, second = (_chosen_for(code, name, request, headings, width) for code in request.pair)
    if first == second:
        raise UserError(f"{name}: `columns` gives one column to both languages. {_advice(request.pair)}")
    return first, second


def _chosen_for(code: str, name: str, request: Request, headings: list[str], width: int) -> int:
    given = request.columns or {}
    items = given.items() if isinstance(given, dict) else [(tag, number) for number, tag in enumerate(given, 1)]
    column = {naming.in_heading(tag, request.pair): column for tag, column in items}.get(code)
    folded = [heading.casefold() for heading in headings]
    if column is None:
        raise UserError(f"{name}: `columns` does not say which is {language_name(code)}. {_advice(request.pair)}")
    if isinstance(column, str) and column.casefold() in folded:
        return folded.index(column.casefold())
    # A spreadsheet shows its columns by letter.
    number = ord(column) - ord("A") + 1 if isinstance(column, str) and re.fullmatch("[A-Z]", column) else column
    if isinstance(number, int) and 1 <= number <= width:
        return number - 1
    known = f": {', '.join(headings)}" if headings else ", counted from 1"
    raise NotForThisPair(f"{name} has no column {column!r}. It has {width}{known}.")


def _one_column(name: str, headings: list[str], columns: list[Sequence[str]], code: str, request: Request) -> int:
    if request.columns:
        return _chosen_for(code, name, request, headings, len(columns))
    languages = [naming.in_heading(each, request.pair) or naming.any_language(each) for each in headings]
    if languages.count(code) == 1:
        return languages.index(code)
    others = {index for index, language in enumerate(languages) if language not in (None, code)}
    candidates = [index for index in _text_columns(headings, columns, request.pair, 1) if index not in others]
    if not candidates:
        raise NotForThisPair(f"{name} has no column of {language_name(code)} text.")
    if len(candidates) == 1:
        return candidates[0]
    if len(candidates) == 2 and (
        left := telling.language_of_left(columns[candidates[0]], columns[candidates[1]], request.pair)
    ):
        return candidates[left != code]
    numbers = _listed(candidates, headings, columns)
    raise UserError(f"{name} has text in columns {numbers}. Name one, such as --columns {code}={candidates[0] + 1}.")


def _by_language_columns(
    name: str, headings: list[str], columns: list[Sequence[str]], pair: Pair
) -> tuple[int, int] | None:
    """For tables in which each row states its languages, under headings such as sourceLang and targetLang."""
    stated = [index for index, heading in enumerate(headings) if "lang" in heading.casefold() and columns[index]]
    sides = [index for index, heading in enumerate(headings) if naming.is_role(heading)]
    codes = [{base_code(cell) for cell in columns[index]} for index in stated]
    if len(stated) != 2 or len(sides) != 2:
        return None
    if codes not in ([{pair.first}, {pair.second}], [{pair.second}, {pair.first}]):
        held = ", ".join(sorted({cell for index in stated for cell in columns[index]}))
        raise NotForThisPair(f"{name} has rows in {held}. Give a file of {pair} only, one language to a column.")
    # The source's language comes before the target's as its text does, unless their headings' first letters say not.
    crossed = headings[stated[0]][0] == headings[sides[1]][0] != headings[sides[0]][0]
    return (sides[0], sides[1]) if (codes[0] == {pair.first}) != crossed else (sides[1], sides[0])


def _text_columns(headings: list[str], columns: list[Sequence[str]], pair: Pair, wanted: int) -> list[int]:
    titles = dict(enumerate(headings))
    candidates = [index for index, column in enumerate(columns) if telling.has_words(column)]
    most = max((_filled(columns[index]) for index in candidates), default=0)
    translated = any("translation" in title.lower() or naming.in_heading(title, pair) == "en" for title in headings)
    # Each test narrows the field, unless it would leave too few.
    for passing in (
        {i for i, title in titles.items() if naming.is_role(title) or naming.in_heading(title, pair)},
        {i for i in candidates if not naming.is_aside(titles.get(i, ""))},
        # In a word list, the gloss is the translation.
        {i for i in candidates if not (translated and titles.get(i, "").lower().startswith("gloss"))},
        {i for i in candidates if telling.is_text(columns[i])},
        {i for i in candidates if _filled(columns[i]) * 2 > most},
    ):
        if len(passing.intersection(candidates)) >= wanted:
            candidates = sorted(passing.intersection(candidates))
    return candidates


def _by_text(name: str, headings: list[str], columns: list[Sequence[str]], request: Request) -> tuple[int, int]:
    pair, titles = request.pair, dict(enumerate(headings))
    candidates = _text_columns(headings, columns, pair, 2)
    if len(candidates) < 2:
        raise NotForThisPair(
            f"{name} does not have two columns of text. Separate the languages with a tab, or give two aligned files; "
            "text in one language takes --monolingual."
        )
    left, right = candidates if len(candidates) == 2 else _parallel(name, headings, columns, candidates, pair)
    named = [naming.in_heading(titles.get(index, ""), pair) for index in (left, right)]
    if named[0] != named[1]:
        return (left, right) if named[0] == pair.first or named[1] == pair.second else (right, left)
    in_order = is_in_order(name, columns[left], columns[right], request, (left + 1, right + 1))
    return (left, right) if in_order else (right, left)


def _listed(candidates: list[int], headings: list[str], columns: list[Sequence[str]]) -> str:
    """Each column's number, and its heading or its first words."""
    tops = {
        index: next(cell for cell in (*headings[index : index + 1], *columns[index]) if cell.strip())
        for index in candidates[:10]
    }
    return ", ".join(f"{index + 1} ({top[:20]!r})" for index, top in tops.items()) + " and more" * (
        len(candidates) > 10
    )


def _filled(column: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in column)


def _parallel(
    name: str, headings: list[str], columns: list[Sequence[str]], candidates: list[int], pair: Pair
) -> tuple[int, int]:
    """The one pair of columns whose lengths rise and fall together, as a text's and its translation's do."""
    from statistics import StatisticsError, correlation

    likeness = Counter[tuple[int, int]]()
    for left, right in combinations(candidates[:20], 2):
        try:
            likeness[left, right] = round(100 * correlation(*([*map(len, columns[i])] for i in (left, right))))
        except StatisticsError:
            likeness[left, right] = 0
    (best, high), (_, next_best) = likeness.most_common(2)
    if len(columns[best[0]]) < 5 or high < 50 or high - next_best < 30:
        listed, advice = _listed(candidates, headings, columns), _advice(pair, best[0] + 1, best[1] + 1)
        raise UserError(f"{name} has text in columns {listed}, and Tulkki cannot tell which two. {advice}")
    return best


def is_in_order(
    name: str, left: Sequence[str], right: Sequence[str], request: Request, numbers: tuple[int, int] = (1, 2)
) -> bool:
    pair = request.pair
    if told := telling.language_of_left(left, right, pair):
        return told == pair.first
    doubt = f"{name}: Tulkki cannot tell which is {language_name(pair.first)} and which {language_name(pair.second)}"
    if not request.assume_order:
        a, b = numbers
        ways = (f"--columns {pair.first}={x},{pair.second}={y}" for x, y in ((a, b), (b, a)))
        raise UserError(f"{doubt}. Choose {' or '.join(ways)}.")
    say(f"{doubt}, and takes {pair.first} to come first. Set `columns` to say so, or otherwise.")
    return True


def refuse_swapped(name: str, first: Sequence[str], second: Sequence[str], pair: Pair) -> None:
    """Names can lie. A few rows are too little to say so."""
    if (
        len(first) >= 10
        and _filled(first)
        and _filled(second)
        and telling.language_of_left(first, second, pair) == pair.second
    ):
        names = language_name(pair.first), language_name(pair.second)
        raise UserError(f"{name}: the text that is labelled {names[0]} looks like {names[1]}. {_advice(pair)}")


def _advice(pair: Pair, first: int = 1, second: int = 2) -> str:
    return f"Say where each language is with `columns`, such as --columns {pair.first}={first},{pair.second}={second}."
