"""Registering sources: each is read first, and the workspace changes only once all of them have been."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from tulkki.corpus import copies, editions, sources, versions
from tulkki.corpus.readers import aligned, formats, naming, telling
from tulkki.corpus.readers.files import File
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair, language
from tulkki.progress import say
from tulkki.settings.base import check, suggestion
from tulkki.settings.files import PairFile
from tulkki.settings.sources import Columns, Monolingual, Source, TestSet, is_url, known_encoding
from tulkki.workspace import Workspace

_IDENTITY = {"path", "url", "opus", "wheel", "members", "sheets", "language"}


@dataclass(frozen=True)
class Added:
    source: Source
    pairs: int  # or lines of monolingual text
    # The first few, by language.
    examples: list[dict[str, str]]
    # False where the pair had this source already.
    new: bool


def add(
    workspace: Workspace,
    pair: Pair,
    files: Sequence[str] = (),
    *,
    opus: Sequence[str] = (),
    dev: bool = False,
    test: str | None = None,
    monolingual: str | None = None,
    **settings: object,
) -> list[Added]:
    """Registers one source made of `files` (paths or URLs), or one for each OPUS corpus or `monolingual` file.

    `settings` are a source's other keys, such as `licence`; those that are None are left out.
    """
    settings = {key: value for key, value in settings.items() if value is not None}
    if dev and test is not None:
        raise UserError("A source is a dev set or a test set, not both. Give --dev or --test.")
    if monolingual is not None and (dev or test is not None):
        raise UserError("A dev or test set needs both languages. Leave out --monolingual.")
    if settings.get("private") and test is None:
        raise UserError("Only a test set can be private. Give --test NAME too.")
    if (dev or test is not None) and (len(opus) > 1 or {"weight", "max_pairs"} & set(settings)):
        raise UserError("A dev or test set is one source, used whole. Give no --weight, --max-pairs or second corpus.")
    if bool(files) == bool(opus):
        raise UserError("Give a file, a folder, a URL or two aligned files; or --opus.")
    if test is not None:
        check(PairFile, {"tests": {test: {"path": test or "."}}})
    kind: type[Source] = Source if test is None else TestSet
    groups = [files]
    if monolingual is not None:
        kind, groups = Monolingual, [[file] for file in files]
        settings = {"language": language(monolingual), **settings}
    entries = [{"opus": name, **settings} for name in opus]
    entries = entries or [_entry(pair, group, test is not None, settings) for group in groups]
    read, training_file = partial(_read, workspace, pair), kind is Source and "path" in entries[0] and not dev
    if edition := editions.find(workspace, pair, entries[0], read) if training_file else None:
        entries = [edition.entry]
    samples = []
    for source in [check(kind, entry) for entry in entries]:
        frame = edition.frame if edition else read(source)
        samples.append(_sample(pair, source, frame))
        if training_file and not edition:
            editions.warn_of_overlap(workspace, pair, source, frame)
    copied: dict[Path, Path] = {}
    # The YAML is saved as the inner block ends, and a failure up to then takes the copies back.
    with ExitStack() as undo:
        with workspace.lock("data"), workspace.editing(pair) as document:
            entries = [_brought_in(workspace, entry, copied, undo) for entry in entries]
            replaced = edition is not None and _replace(document, entries[0], edition)
            news = [_register(document, pair, entry, dev, test) or replaced for entry in entries]
        undo.pop_all()
    copies.remember(workspace, pair, copied)
    return [Added(check(kind, e), *sample, new) for e, sample, new in zip(entries, samples, news, strict=True)]


def remove(workspace: Workspace, pair: Pair, name: str) -> Source:
    """Takes training or monolingual text out of a pair's YAML. Its files stay."""
    workspace.pair_file(pair)
    with workspace.editing(pair) as document:
        settings = check(PairFile, document)
        listed: dict[str, Mapping[str, Source]] = {
            "sources": versions.labelled(settings),
            "monolingual": versions.labelled_monolingual(pair, settings),
        }
        for key, named in listed.items():
            for number, (label, source) in enumerate(named.items()):
                if name in (label, source.label, *source.places):
                    del document[key][number]
                    _check_only(pair, settings, check(PairFile, document))
                    return source
        known = [label for named in listed.values() for label in named]
        raise UserError(f"{pair} has no training or monolingual source {name!r}. {suggestion(name, known)}")


def _check_only(pair: Pair, before: PairFile, after: PairFile) -> None:
    """Sources of one name are numbered, so after a removal a system's `only` could even name other text."""
    old, new = versions.labelled(before), versions.labelled(after)
    for system in before.systems:
        if changed := [name for name in system.only if old.get(name) != new.get(name)]:
            raise UserError(
                f"{system.id} has {changed[0]} under `only`. First take that, or the system, out of the YAML of {pair}."
            )


def _replace(document: Any, entry: dict[str, Any], edition: editions.Edition) -> bool:
    """False where the edition is the very file that is listed."""
    old, places = document["sources"][edition.number], ", ".join(edition.old.places)
    if _identity(old) == _identity(entry):
        return False
    say(f"This is a newer {edition.old.label}. It takes the place of {places}, which is kept but no longer read.")
    if gone := edition.gone["origin"].to_list():
        say(f"{len(gone):,} of the old pairs changed or went: {', '.join(gone[:5])}{', …' * (len(gone) > 5)}")
    old.update(_styled({"path": entry["path"]}))
    for key in editions.READING & old.keys() - entry.keys():
        del old[key]
    return True


def parse_columns(given: str, typed: Direction, only: str | None = None) -> Columns:
    """`en=2,fi=3`; or `2,3` or two headings, in the order that the pair was typed; or each column's language."""
    items = [item.strip() for item in given.split(",")]
    if all("=" in item for item in items):
        keys, values = zip(*(item.split("=", 1) for item in items), strict=True)
    elif {naming.in_heading(item, typed.pair) for item in items} >= set(typed):
        return items
    elif only and len(items) == 1:
        keys, values = (only,), tuple(items)
    elif len(items) == 2 and all(items):
        keys, values = tuple(typed), tuple(items)
    else:
        raise UserError(f"--columns {given} does not name two columns. Write {typed.source}=1,{typed.target}=2.")
    return {k.strip(): int(v) if v.strip().isdecimal() else v.strip() for k, v in zip(keys, values, strict=True)}


def _entry(pair: Pair, files: Sequence[str], is_test: bool, settings: dict[str, object]) -> dict[str, Any]:
    remote = all(map(is_url, files))
    # Not resolved: a link's own name tells the format and the language, where its target's may not.
    places = list(files) if remote else [os.path.abspath(sources.expanded(file)) for file in files]  # noqa: PTH100
    for given, place in zip(files, places, strict=True) if not remote else ():
        if re.match(r"\w+://", given):
            raise UserError(f"{given} cannot be added so. Give only files, or only http:// or https:// addresses.")
        if not given or not (Path(place).is_file() or Path(place).is_dir()):
            raise UserError(f"There is no file or folder {given}. Check its name.")
    references: dict[str, list[str]] = {}
    if len(places) > 2:
        if not is_test or remote:
            raise UserError(f"{len(places)} files are not one source. Add them one by one, or add their folder.")
        places, references = _with_references(pair, places, settings)
    entry = {"url" if remote else "path": places[0] if len(places) == 1 else places, **settings}
    return entry | ({"references": references} if references else {})


def _with_references(pair: Pair, places: list[str], settings: dict[str, Any]) -> tuple[list[str], dict[str, list[str]]]:
    """Sorts a test set's files into the first of each language, and the further references."""
    files = [File.at(Path(place)) for place in places]
    if isinstance(given := settings.get("columns"), list) and len(given) == len(files):
        codes = [naming.in_heading(tag, pair) for tag in given]
    else:
        codes = [aligned.language_in_name(file, pair) for file in files]
    if set(codes) != set(pair):
        # Then the first file is the source, and the rest are its translations.
        encoding = known_encoding(settings.get("encoding"))
        source, *rest = (formats.one_side(file, pair.first, encoding).head(500).to_list() for file in files)
        told = {telling.language_of_left(lines, source, pair) for lines in rest}
        if len(told) != 1 or None in told:
            example = ",".join([pair.first, *[pair.second] * len(rest)])
            raise UserError(f"Tulkki cannot tell the files' languages. Give each in turn, such as --columns {example}.")
        codes = [*(set(pair) - told), *list(told) * len(rest)]
    if "columns" in settings:
        settings["columns"] = list(pair)
    by_language = {code: [place for place, own in zip(places, codes, strict=True) if own == code] for code in pair}
    return [own[0] for own in by_language.values()], {code: own[1:] for code, own in by_language.items() if own[1:]}


def _read(workspace: Workspace, pair: Pair, source: Source) -> pl.DataFrame:
    paths, failure = sources.fetch_or_last(workspace, pair, source, refresh=True, assume_order=False)
    if failure:
        say(failure)
    if any(workspace.root.is_relative_to(path.resolve()) for path in paths):
        raise UserError(f"{paths[0]} holds the workspace itself. Put the text in a folder of its own, and add that.")
    return sources.read(paths, pair, source, assume_order=False)


def _sample(pair: Pair, source: Source, frame: pl.DataFrame) -> tuple[int, list[dict[str, str]]]:
    if isinstance(source, Monolingual):
        return len(frame), [{source.language: line} for line in frame["first"].head(3)]
    whole = frame.select("first", "second").filter((frame["first"] != "") & (frame["second"] != ""))
    if whole.is_empty():
        raise UserError(f"{source.label} has no row with text in both languages. Check the file, or give --columns.")
    return len(frame), [dict(zip(pair, row, strict=True)) for row in whole.head(3).iter_rows()]


def _brought_in(
    workspace: Workspace, entry: dict[str, Any], copied: dict[Path, Path], undo: ExitStack
) -> dict[str, Any]:
    """The entry with its files in the workspace, by relative paths. `copied` gains each one's copy."""
    if "path" not in entry:
        return entry
    own = [entry["path"]] if isinstance(entry["path"], str) else entry["path"]
    more = entry.get("references", {})
    paths = [Path(place) for place in (*own, *(place for places in more.values() for place in places))]
    real = {path: path.parent.resolve() / path.name for path in paths}
    outside = [path for path in paths if path.is_file() and not real[path].is_relative_to(workspace.root)]
    copied |= copies.copy_in(workspace, outside, undo)
    real |= copied

    def shown(place: str) -> str:
        path = real[Path(place)]
        return str(path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path)

    entry = entry | {"path": shown(own[0]) if len(own) == 1 else list(map(shown, own))}
    return entry | ({"references": {code: list(map(shown, places)) for code, places in more.items()}} if more else {})


def _register(document: Any, pair: Pair, entry: dict[str, Any], dev: bool, test: str | None) -> bool:
    """Writes the entry, or the new settings of one that is there. True where it is new."""
    if dev:
        holder, key, role = document, "dev", "a dev set"
    elif test is not None:
        holder = document["tests"] = document.get("tests") or CommentedMap()
        # YAML reads a name such as 2024 as a number.
        key, role = next((name for name in holder if str(name) == test), test), f"a test set named {test}"
    else:
        key = "monolingual" if "language" in entry else "sources"
        listed = document[key] = document.get(key) or CommentedSeq()
        if old := next((old for old in listed if _identity(old) == _identity(entry)), None):
            _update(old, entry)
        else:
            listed.append(_styled(entry))
        return not old
    old = holder.get(key)
    if not old:
        holder[key] = _styled(entry)
    elif _identity(old) == _identity(entry):
        _update(old, entry)
    else:
        raise UserError(f"{pair} has {role} already. To replace it, first remove it from the pair's file in corpora/.")
    return not old


def _identity(entry: dict[str, Any]) -> dict[str, set[str]]:
    """The same files are the same source in either order, and OPUS's names in either case."""
    listed = {
        key: [value] if isinstance(value, str | int) else value for key, value in entry.items() if key in _IDENTITY
    }
    return {
        key: {str(v).casefold() if key == "opus" else str(v) for v in values}
        for key, values in listed.items()
        if values
    }


def _update(old: Any, entry: dict[str, Any]) -> None:
    # `columns` counts the files in the order that they were given with it.
    kept = set() if "columns" in entry else _IDENTITY
    old.update({key: value for key, value in _styled(entry).items() if key not in kept and old.get(key) != value})


def _styled(entry: dict[str, Any]) -> CommentedMap:
    """A key to a line, with short lists and maps in brackets."""
    styled = CommentedMap(entry)
    for key, value in entry.items():
        if isinstance(value, list | dict):
            styled[key] = CommentedSeq(value) if isinstance(value, list) else CommentedMap(value)
            styled[key].fa.set_flow_style()
    return styled
