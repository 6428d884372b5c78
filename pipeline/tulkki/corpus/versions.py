"""What the record says of a corpus: its versions, what each was made from, and whether the last is out of date."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, Field

from tulkki.corpus import sources, spelling
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.record import Event
from tulkki.settings.files import PairFile
from tulkki.settings.sources import Monolingual, Source
from tulkki.store import digest, fingerprint
from tulkki.workspace import Workspace

# Raise it when the same sources and settings would give another corpus.
VERSION = 1
HELD_BACK = "held back"  # how `staleness` begins, for a version that waits to be accepted
CARVED = "carved"  # the name of a carved test set
TABLES = ("tsv", "csv", "xlsx", "xls", "ods")


class TestInfo(BaseModel, frozen=True, defer_build=True):
    digest: str
    sentences: int
    tokenised: bool
    private: bool = False


class Corpus(Event, frozen=True):
    kind: ClassVar[str] = "corpus"
    version: str
    files: str  # the folder's name among the workspace's kept files
    training: str  # a digest of the training pairs
    train_pairs: int
    dev_pairs: int
    licences: list[str]
    tests: dict[str, TestInfo]
    change: str
    # A fingerprint of each thing that it was made from, under a name that a user knows it by.
    text_inputs: dict[str, str]
    held_out_inputs: dict[str, str]
    language_model: str | None  # a kept folder's name; None where a setting names the model, or there is no text
    monolingual: dict[str, int] = Field(default_factory=dict)  # kept sentences, by language
    monolingual_licences: list[str] = Field(default_factory=list)
    monolingual_inputs: dict[str, str] = Field(default_factory=dict)

    @property
    def inputs(self) -> dict[str, str]:
        return self.text_inputs | self.held_out_inputs | self.monolingual_inputs

    def folder(self, workspace: Workspace) -> Path:
        return workspace.kept.root / self.files

    def held_out(self, workspace: Workspace) -> list[Path]:
        """The tables of its dev and test sets."""
        return [self.folder(workspace) / "dev.parquet", *self.folder(workspace).glob("tests/*.parquet")]


class HeldBack(Event, frozen=True):
    """A version that is much smaller than the one before it, and waits for a user to accept it."""

    kind: ClassVar[str] = "corpus held back"
    after: str  # the files of the version that keeps serving
    inputs: dict[str, str]
    message: str


class TextInputs(NamedTuple):
    whole: dict[str, str]
    unlicensed: dict[str, str]  # all that cleaning reads
    same_text: bool  # whether the last version differs in nothing but licences


def current(workspace: Workspace, pair: Pair) -> Corpus | None:
    versions = workspace.record(pair).read(Corpus)
    return versions[-1] if versions else None


def staleness(workspace: Workspace, pair: Pair) -> str | None:
    """Why a build would make a new version, or None. It does not ask whether remote sources have changed."""
    corpus = current(workspace, pair)
    if corpus is None:
        return "never built"
    if not corpus.folder(workspace).is_dir():
        return "its files are missing"
    try:
        settings = workspace.pair_file(pair)
        now = text_inputs(workspace, pair, settings).whole | held_out_inputs(workspace, pair, settings)
        now |= monolingual_inputs(workspace, pair, settings)
    except UserError as error:
        return str(error)
    for held in workspace.record(pair).read(HeldBack)[-1:]:
        if held.after == corpus.files and held.inputs == now:
            return held.message
    return ", ".join(differences(corpus.inputs, now)) or None


def is_held_back(workspace: Workspace, pair: Pair) -> bool:
    # The record answers for most pairs, which saves reading their sources again.
    return bool(workspace.record(pair).read(HeldBack)) and (staleness(workspace, pair) or "").startswith(HELD_BACK)


def differences(old: dict[str, str], new: dict[str, str]) -> list[str]:
    changed = [f"{name} {'changed' if name in old else 'added'}" for name in new if old.get(name) != new[name]]
    return changed + [f"{name} removed" for name in old if name not in new]


def labelled(settings: PairFile) -> dict[str, Source]:
    """The training sources, each under a name of its own."""
    return _apart((source.label, source) for source in settings.sources)


def labelled_monolingual(pair: Pair, settings: PairFile) -> dict[str, Monolingual]:
    return _apart(
        (f"{each.label} (monolingual {sources.language_of(each, pair)})", each) for each in settings.monolingual
    )


def _apart[S: Source](named: Iterable[tuple[str, S]]) -> dict[str, S]:
    found: dict[str, S] = {}
    for number, (label, source) in enumerate(named, 1):
        found[f"{label} ({number})" if label in found else label] = source
    return found


def carved_file(workspace: Workspace, pair: Pair, split: str) -> Path:
    return workspace.corpora / f"{pair}.{split}.tsv"


def corrections_files(workspace: Workspace, pair: Pair) -> list[Path]:
    """Named for the pair in any spelling, as its YAML may be."""
    found = []
    for path in sorted(workspace.corpora.glob("[!.]*.*.*")):
        name, kind, suffix = path.name.rsplit(".", 2)
        with suppress(UserError):
            if kind.lower() == "corrections" and suffix.lower() in TABLES and Pair.parse(name) == pair:
                found.append(path)
    return found


def source_fingerprints(workspace: Workspace, pair: Pair, source: Source, licences: list[str | None]) -> list[str]:
    """A source's fingerprint as it would be under each licence. Its tags are no part of a corpus."""
    paths = sources.local(workspace, pair, source)
    # A pinned download comes first, and was checked against its hash when it arrived.
    pinned = [source.sha256] if source.sha256 else []
    digests = None if paths is None else [*pinned, *map(_digest, paths[len(pinned) :])]
    copies = (source.model_copy(update={"licence": licence, "tags": ()}) for licence in licences)
    return [
        fingerprint([sources.VERSION, each.model_dump(mode="json", exclude_defaults=True), digests]) for each in copies
    ]


def _digest(path: Path) -> str:
    """Of a folder, only what is read counts: it may be a git checkout, whose hidden files change by themselves."""
    if not path.is_dir():
        return digest(path)
    from tulkki.corpus.readers.files import LITTER

    files = {str(file.relative_to(path)): file for file in path.rglob("*")}
    return fingerprint({name: file for name, file in files.items() if not LITTER.search(name) and file.is_file()})


def _fingerprints(workspace: Workspace, pair: Pair, given: Mapping[str, Source]) -> dict[str, str]:
    return {label: source_fingerprints(workspace, pair, each, [each.licence])[0] for label, each in given.items()}


def text_inputs(workspace: Workspace, pair: Pair, settings: PairFile, last: Corpus | None = None) -> TextInputs:
    """All that shapes the clean pairs. Other pairs only shape the language model, which is pinned."""
    # The record has each source's fingerprint only with its licence in it, so the last licences are tried in turn.
    licences, then = (last.licences, last.text_inputs) if last else ([], {})
    found = {
        label: source_fingerprints(workspace, pair, source, [source.licence, None, *licences])
        for label, source in labelled(settings).items()
    } | {name: [value, value] for name, value in _rule_inputs(workspace, pair).items()}
    return TextInputs(
        whole={name: values[0] for name, values in found.items()},
        unlicensed={name: values[1] for name, values in found.items()},
        same_text=then.keys() == found.keys() and all(then[name] in values for name, values in found.items()),
    )


def monolingual_inputs(workspace: Workspace, pair: Pair, settings: PairFile) -> dict[str, str]:
    return _fingerprints(workspace, pair, labelled_monolingual(pair, settings))


def _rule_inputs(workspace: Workspace, pair: Pair) -> dict[str, str]:
    inputs = {path.name: fingerprint(path) for path in corrections_files(workspace, pair)}
    inputs["spelling rules"] = fingerprint([spelling.files(workspace, language) for language in pair])
    inputs["Tulkki's cleaner"] = str(VERSION)
    if named := workspace.settings.cleaning.language_model:
        # A pretrained model can run to gigabytes, so its size stands for its contents.
        path = workspace.root / sources.expanded(named)
        inputs["language_model"] = fingerprint([named, path.stat().st_size if path.is_file() else None])
    return inputs


def held_out_inputs(workspace: Workspace, pair: Pair, settings: PairFile) -> dict[str, str]:
    given: dict[str, Source] = {f"test set {name}": test for name, test in settings.tests.items()}
    if settings.dev:
        given["dev set"] = settings.dev
    inputs = _fingerprints(workspace, pair, given)
    carved = (carved_file(workspace, pair, split) for split in ("dev", "test"))
    return inputs | {path.name: fingerprint(path) for path in carved if path.is_file()}
