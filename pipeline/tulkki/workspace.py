"""A workspace: the folder that holds a team's settings, text, record and cache."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.progress import say_once
from tulkki.record import Record
from tulkki.settings.base import check, load, yaml
from tulkki.settings.files import PairFile, WorkspaceFile
from tulkki.store import Store, locked, replacing

FORMAT = 1
MARKER = "tulkki.yaml"


# These two are asked thousands of times in a large workspace. Their keys hold what is on the disk, so an edit shows.
@lru_cache(maxsize=8)
def _pair_files(folder: Path, names: frozenset[str]) -> dict[Pair, list[Path]]:
    found: dict[Pair, list[Path]] = {}
    for path in (folder / name for name in sorted(names) if not name.startswith(".")):
        if path.suffix.lower() in (".yaml", ".yml"):
            try:
                found.setdefault(Pair.parse(path.stem), []).append(path)
            except UserError as error:
                # A stray file must not stop every pair.
                say_once(f"{path} is passed over, because it is not named for a pair. {error}")
    return found


@lru_cache(maxsize=1024)
def _pair_file(path: Path, contents: bytes) -> PairFile:
    return check(PairFile, load(path), path)


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        marker = self.root / MARKER
        if not marker.is_file():
            if above := next((folder for folder in self.root.parents if (folder / MARKER).is_file()), None):
                raise UserError(f"{self.root} is inside the workspace {above}. Go there, or name it with -C.")
            raise UserError(f"{self.root} is not a workspace. Run `tulkki init` there, or name one with -C.")
        document = load(marker)
        stored = document.get("format") if isinstance(document, dict) else None
        if isinstance(stored, int) and stored > FORMAT:
            raise UserError(f"{marker} has format {stored}, and this Tulkki reads up to {FORMAT}. Upgrade Tulkki.")
        self.settings = check(WorkspaceFile, document, marker)
        self.corpora = self.root / "corpora"
        self.data = self.root / "data"
        self.site = self.root / "site"
        # Both are stores. The cache can be deleted while nothing runs; `kept` holds what the record names.
        self.cache = Store(self.root / "cache")
        self.kept = Store(self.root / "record" / "files")
        self.locks = self.cache.root / ".locks"

    @staticmethod
    def create(root: Path) -> Workspace:
        """Makes a workspace, and leaves an existing one as it is."""
        (root / "corpora").mkdir(parents=True, exist_ok=True)
        for name, text in {
            ".gitignore": "/airflow/\n/cache/\n/record/\n/site*\n",
            MARKER: f"format: {FORMAT}\n",
        }.items():
            if not (root / name).exists():
                with replacing(root / name) as draft:
                    draft.write_text(text)
        return Workspace(root)

    def pairs(self) -> dict[Pair, Path]:
        """Each pair's YAML file, whose name may spell the pair in either order."""
        return {pair: paths[0] for pair, paths in self._files().items()}

    def _files(self) -> dict[Pair, list[Path]]:
        return _pair_files(self.corpora, frozenset(os.listdir(self.corpora) if self.corpora.is_dir() else ()))  # noqa: PTH208

    def _file(self, pair: Pair) -> Path | None:
        paths = self._files().get(pair, [])
        if len(paths) > 1:
            raise UserError(f"{paths[0]} and {paths[1]} name the same pair. Merge them into one.")
        return paths[0] if paths else None

    def copy_pairs(self, folder: Path) -> None:
        """Copies ready YAML files in, for the pairs that are not here yet."""
        for path in sorted(folder.glob("*.yaml")):
            if Pair.parse(path.stem) not in self.pairs():
                with replacing(self.corpora / path.name) as draft:
                    draft.write_bytes(path.read_bytes())

    def pair_file(self, pair: Pair) -> PairFile:
        path = self._file(pair)
        if path is None:
            close = get_close_matches(str(pair), list(map(str, self.pairs())), 1, 0.8)
            hint = f"Did you mean {close[0]}? If not, add" if close else "Add"
            raise UserError(f"There is no {pair} corpus here. {hint} text with `tulkki add {pair} FILE`.")
        return _pair_file(path, path.read_bytes())

    @contextmanager
    def editing(self, pair: Pair) -> Iterator[Any]:
        """Yields a pair's YAML, new or old, to change. It is saved, comments and all, only if it is still valid."""
        with self.lock(f"yaml-{pair}"):
            path = self._file(pair) or self.corpora / f"{pair}.yaml"
            document = load(path) if path.exists() else CommentedMap()
            check(PairFile, document, path)
            yield document
            check(PairFile, document)
            with replacing(path) as draft:
                yaml().dump(document, draft)

    def record(self, pair: Pair) -> Record:
        return Record(self.root / "record" / f"{pair}.jsonl")

    def lock(self, name: str, waiting: str = "") -> AbstractContextManager[int]:
        return locked(self.locks / name, waiting)
