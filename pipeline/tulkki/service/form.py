"""What a DAG is asked for, by its form or by REST. It comes over the network, so it is trusted with little."""

from contextlib import chdir
from pathlib import Path
from typing import Any

from pydantic import Field

from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.recipes import recipe
from tulkki.progress import say
from tulkki.settings.base import Settings, check
from tulkki.settings.sources import is_url
from tulkki.settings.systems import System, is_folder
from tulkki.workspace import Workspace

ALIGNED = " + "
SUITABLE = "auto"
# Tulkki's own folders. The first holds Airflow's keys.
CLOSED = ("airflow", "cache", "record")


class Form(Settings, frozen=True):
    """Airflow passes any key of a run's conf on, so a mistyped one is caught here or not at all."""

    direction: str | None = None
    sources: list[str] = Field(default_factory=list)
    opus: list[str] = Field(default_factory=list)
    licence: str | None = None
    columns: str | None = None
    encoding: str | None = None
    recipe: str | None = None
    parent: str | None = None
    name: str | None = None
    minutes: float | None = None
    updates: int | None = None
    seed: int | None = None


class RebuildForm(Settings, frozen=True):
    accept: list[str] = Field(default_factory=list)


def _filled(params: dict[str, object]) -> dict[str, object]:
    """A field that was left blank was not given."""
    given: dict[str, object] = {}
    for key, value in params.items():
        if isinstance(value, list):
            given[key] = [str(line).strip() for line in value if str(line).strip()] or None
        else:
            given[key] = value.strip() or None if isinstance(value, str) else value
    return given


def accepted(workspace: Workspace, params: dict[str, object]) -> set[Pair]:
    pairs = set(map(Pair.parse, check(RebuildForm, _filled(params)).accept))
    for pair in pairs:
        workspace.pair_file(pair)
    return pairs


def read(params: dict[str, object]) -> Form:
    form = check(Form, _filled(params))
    if not form.direction and form.model_fields_set:
        raise UserError(f"The run gives {min(form.model_fields_set)} but no direction. Give one, such as fi-en.")
    return form


def submit(workspace: Workspace, form: Form) -> System:
    """Adds the sources and lists the system in its pair's YAML. What needs no download is checked first."""
    from tulkki.corpus import adding
    from tulkki.plan import requests

    direction = Direction.parse(form.direction or "")
    options = form.model_dump(include={"recipe", "minutes", "updates", "seed"})
    recipe(workspace, check(System, {"name": form.name or "unnamed", "direction": direction, **options}).recipe)
    if form.parent and (is_folder(form.parent) or (workspace.root / form.parent).exists()):
        _inside(workspace, form.parent)
    elif form.parent and (pair := Pair.parse(form.parent.partition("/")[0])) != direction.pair:
        workspace.pair_file(pair)
    sources = [[_place(workspace, each.strip()) for each in line.split(ALIGNED)] for line in form.sources]
    names = _opus(direction.pair, form.opus)
    layout = {"columns": form.columns and adding.parse_columns(form.columns, direction), "encoding": form.encoding}
    wanted: list[tuple[list[str], dict[str, Any]]] = [(files, layout) for files in sources]
    for files, how in wanted + ([([], {"opus": names})] if names else []):
        for added in adding.add(workspace, direction.pair, files, licence=form.licence, **how):
            say(f"{added.source.label}: {added.pairs:,} pairs.")
    # A parent's folder is looked for in the working folder first.
    with chdir(workspace.root):
        return requests.register(workspace, [direction], form.name, parent=form.parent, **options)


def _place(workspace: Workspace, given: str) -> str:
    if is_url(given):
        return given
    path = _inside(workspace, given)
    if not path.exists():
        raise UserError(f"The workspace has no {given}. Give a path such as data/notes.tsv, or an https:// address.")
    return str(path)


def _inside(workspace: Workspace, given: str) -> Path:
    """Links count for where they lead, also those within a folder."""

    def allowed(path: Path) -> bool:
        real = path.resolve()
        return workspace.root in real.parents and real.relative_to(workspace.root).parts[0] not in CLOSED

    path = workspace.root / given
    if "\0" in given or ".." in path.parts or not allowed(path) or not all(map(allowed, path.rglob("*"))):
        raise UserError(f"{given} leads outside the workspace's own text. Put the file in its data folder.")
    return path


def _opus(pair: Pair, names: list[str]) -> list[str]:
    if not names:
        return []
    from tulkki.corpus import opus

    corpora = opus.available(pair)
    chosen = opus.suitable(corpora) if names == [SUITABLE] else [opus.named(corpora, pair, name) for name in names]
    if not chosen:
        raise UserError(f"Nothing in OPUS suits a small corpus. Name one of: {', '.join(c.name for c in corpora)}.")
    return list(dict.fromkeys(corpus.name for corpus in chosen))
