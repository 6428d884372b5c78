"""What a DAG is asked for, by its form or by REST. It comes over the network, so it is trusted with little."""

from contextlib import chdir
from pathlib import Path
from typing import Any

from pydantic import Field

from tulkki.errors import UserError
from tulkki.languages import Direction, Pair, language
from tulkki.models import recipes
from tulkki.progress import say
from tulkki.settings.base import Settings, check
from tulkki.settings.sources import is_url
from tulkki.settings.systems import System, is_folder
from tulkki.workspace import Workspace

ALIGNED = " + "
SUITABLE = "auto"
# Tulkki's own folders. The first holds Airflow's keys.
CLOSED = ("airflow", "cache", "record")
# The fields that add text. Those that name other systems can be checked only once it is there.
TEXT = {"sources", "opus", "monolingual", "monolingual_language", "licence", "columns", "encoding"}
RELATIVES = {"parent", "back_translate", "back_translator", "round_trip", "teacher", "pivot", "ensemble", "rerank"}


class Form(Settings, frozen=True):
    """Airflow passes any key of a run's conf on, so a mistyped one is caught here or not at all."""

    direction: str | None = None  # or several, for a multilingual system
    sources: list[str] = Field(default_factory=list)
    opus: list[str] = Field(default_factory=list)
    monolingual: list[str] = Field(default_factory=list)
    monolingual_language: str | None = None
    licence: str | None = None
    columns: str | None = None
    encoding: str | None = None
    recipe: str | None = None
    parent: str | None = None
    name: str | None = None
    minutes: float | None = None
    updates: int | None = None
    seed: int | None = None
    only: list[str] | None = None
    freeze: list[str] | None = None
    units: str | None = None
    embeddings: str | None = None
    optimiser: str | None = None
    size: str | None = None
    temperature: float | None = None
    back_translate: bool | None = None
    back_translator: str | None = None
    round_trip: str | None = None
    teacher: str | None = None
    pivot: list[str] | None = None
    ensemble: list[str] | None = None
    rerank: bool | None = None


class RebuildForm(Settings, frozen=True):
    accept: list[str] = Field(default_factory=list)


def _filled(params: dict[str, object]) -> dict[str, object]:
    """A field that was left blank, or a switch that was left off, was not given."""
    given: dict[str, object] = {}
    for key, value in params.items():
        if isinstance(value, list):
            given[key] = [str(line).strip() for line in value if str(line).strip()] or None
        elif value is not False:
            given[key] = value.strip() or None if isinstance(value, str) else value
    return given


def accepted(workspace: Workspace, params: dict[str, object]) -> set[Pair]:
    pairs = set(map(Pair.parse, check(RebuildForm, _filled(params)).accept))
    for pair in pairs:
        workspace.pair_file(pair)
    return pairs


def read(params: dict[str, object]) -> Form:
    if "command" in params:
        raise UserError("Only the pair's YAML file can name a command.")
    form = check(Form, _filled(params))
    if not form.direction and form.model_fields_set:
        raise UserError(f"The run gives {min(form.model_fields_set)} but no direction. Give one, such as fi-en.")
    return form


def submit(workspace: Workspace, form: Form) -> System:
    """Adds the sources and lists the system in its pair's YAML. What needs no download is checked first."""
    from tulkki.corpus import adding, opus
    from tulkki.plan import requests

    directions = [Direction.parse(each) for each in (form.direction or "").replace(",", " ").split() or [""]]
    direction, *also = directions
    options = form.model_dump(exclude={"direction", "name", *TEXT})
    plain = {key: value for key, value in options.items() if key not in RELATIVES}
    recipes.of(workspace, check(System, {"name": form.name or "unnamed", "direction": direction, "also": also} | plain))
    for pair in {each.pair for each in also} - {direction.pair}:
        workspace.pair_file(pair)
    if form.parent and (is_folder(form.parent) or (workspace.root / form.parent).exists()):
        _inside(workspace, form.parent)
    elif form.parent and (pair := Pair.parse(form.parent.partition("/")[0])) != direction.pair:
        workspace.pair_file(pair)
    sources = [[_place(workspace, each.strip()) for each in line.split(ALIGNED)] for line in form.sources]
    alone = [_place(workspace, each) for each in form.monolingual]
    # Back-translation reads the target's text, and a teacher the source's.
    taught = form.teacher and not (form.back_translate or form.back_translator)
    code = language(form.monolingual_language or (direction.source if taught else direction.target))
    if code not in direction:
        raise UserError(f"The monolingual text must be in {direction.source} or {direction.target}, not in {code}.")
    asked = [] if form.opus == [SUITABLE] else form.opus
    names = opus.choose(opus.available(direction.pair), direction.pair, asked) if form.opus else []
    layout = {"columns": form.columns and adding.parse_columns(form.columns, direction), "encoding": form.encoding}
    wanted: list[tuple[list[str], dict[str, Any]]] = [(files, layout) for files in sources]
    wanted += [([], {"opus": names})] if names else []
    wanted += [(alone, {"monolingual": code, "encoding": form.encoding})] if alone else []
    for files, how in wanted:
        for added in adding.add(workspace, direction.pair, files, licence=form.licence, **how):
            say(f"{added.source.label}: {added.pairs:,} {'lines' if 'monolingual' in how else 'pairs'}.")
    # A parent's folder is looked for in the working folder first.
    with chdir(workspace.root):
        return requests.register(workspace, directions, form.name, **options)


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
