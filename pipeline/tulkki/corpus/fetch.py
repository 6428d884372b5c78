"""Downloads. A new copy takes the place of the last good one only when it is whole and can be read."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tulkki.errors import UserError
from tulkki.progress import say
from tulkki.store import digest, fingerprint, replacing
from tulkki.workspace import Workspace


class RefreshFailed(UserError):
    """A remote source could not be revalidated. Its last good copy is still there to build from."""


@dataclass(frozen=True)
class Remote:
    name: str
    path: Path
    # A function, because finding an OPUS corpus's address takes the network too.
    url: Callable[[], str]
    sha256: str | None = None

    @property
    def validators(self) -> Path:
        return self.path.parent.with_suffix(".json")


def place(workspace: Workspace, identity: str, name: str) -> Path:
    """Where a download is kept. Pairs that name the same thing share it."""
    return workspace.cache.root / "downloads" / fingerprint(identity)[:16] / name[-100:]


def ensure(workspace: Workspace, remotes: list[Remote], refresh: bool, check: Callable[[list[Path]], object]) -> None:
    """Aligned files change together or not at all. `check` raises a UserError for files that are no good."""

    def due() -> list[Remote]:
        return [remote for remote in remotes if not remote.path.exists() or (refresh and not remote.sha256)]

    if not due():
        return
    with ExitStack() as stack:
        drafts = {path: _draft(workspace, path, stack) for path in sorted({remote.path for remote in remotes})}
        try:
            changed = {remote: stamp for remote in due() if (stamp := _download(remote, drafts[remote.path]))}
            # A pinned file is good by its hash, whichever pair asks for it.
            if any(not remote.sha256 for remote in changed):
                check([drafts[remote.path] if remote in changed else remote.path for remote in remotes])
        except UserError as error:
            names = " and ".join(remote.name for remote in remotes)
            if all(remote.path.exists() for remote in remotes):
                raise RefreshFailed(f"{names} could not be refreshed; the last good copy is kept. {error}") from error
            raise UserError(f"{names} could not be fetched. {error}") from error
        for remote, stamp in changed.items():
            _publish(drafts[remote.path], remote.path)
            with replacing(remote.validators) as draft:
                draft.write_text(json.dumps(stamp))


def _draft(workspace: Workspace, path: Path, stack: ExitStack) -> Path:
    """Locks a download, and gives a place for it under the same name, by which its format is told."""
    stack.enter_context(workspace.lock(f"download-{path.parent.name}", "Waiting for another process's download."))
    folder = path.parent.with_suffix(".draft")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    stack.callback(shutil.rmtree, folder)
    return folder / path.name


def _publish(draft: Path, path: Path) -> None:
    with replacing(path) as whole:
        draft.replace(whole)


def _download(remote: Remote, draft: Path) -> dict[str, str] | None:
    """What will revalidate the new copy, or None where the server says that the old one is current."""
    from tulkki.corpus import web

    url = remote.url()
    known = json.loads(remote.validators.read_text()) if remote.path.exists() and remote.validators.exists() else {}
    conditions = known if known.pop("url", None) == fingerprint(url) else {}
    validators = web.download(url, draft, conditions, remote.name)
    if validators is None:
        return None
    if remote.sha256:
        _verify(draft, remote.sha256)
    return {"url": fingerprint(url), **validators}


def _verify(path: Path, sha256: str) -> None:
    if (found := digest(path)) != sha256:
        raise UserError(f"{path.name} has the sha256 {found}, not {sha256}. Change the pin only if you trust the file.")


def wheel(workspace: Workspace, requirement: str, sha256: str, path: Path) -> None:
    """Through pip, which knows the user's index. Only a wheel will do: pip runs the code of a source archive."""
    if path.exists():
        return
    with ExitStack() as stack:
        folder = _draft(workspace, path, stack).parent
        if path.exists():
            return
        say(f"Downloading {requirement}")
        options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--disable-pip-version-check"]
        command = [sys.executable, "-m", "pip", "download", *options, "--dest", str(folder), requirement]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        found = list(folder.glob("*.whl"))
        if done.returncode or not found:
            cause = (done.stderr.strip().splitlines() or ["no wheel came"])[-1].removeprefix("ERROR: ").rstrip(".")
            raise UserError(f"pip could not download {requirement}: {cause}. Check the version and the network.")
        _verify(found[0], sha256)
        _publish(found[0], path)
