"""Files wherever they lie: on disk, compressed, or in an archive. Nothing is ever unpacked to a path that it names."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tulkki.errors import UserError

MAX_UNPACKED_BYTES = 4 * 2**30

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError)
# What macOS, Windows, office programs and version control leave beside a user's files.
LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True)
class File:
    name: str
    open_raw: Callable[[], IO[bytes]]

    @staticmethod
    def at(path: Path, name: str | None = None) -> File:
        return File(name or path.name, lambda: path.open("rb"))

    @property
    def plain_name(self) -> str:
        """The name as it was before compression."""
        return re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", self.name)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.plain_name).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed where its first bytes call for it."""
        with _reporting_damage(self.name), self.open_raw() as raw:
            start = raw.read(8)
            raw.seek(0)
            unpack = next((unpack for magic, unpack in _COMPRESSED.items() if re.match(magic, start)), None)
            yield io.BufferedReader(_Unpacking(unpack(raw), self.name)) if unpack else raw

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)


class _Unpacking(io.RawIOBase):
    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name, self._size = stream, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except OSError as error:
            # bz2 has no error of its own for bad data.
            raise EOFError(error) from error
        self._size += len(data)
        check_size(self._name, self._size)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UserError(f"{name} is damaged or cut short ({error}). Get a whole copy.") from error


def check_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(f"{name} unpacks to over {MAX_UNPACKED_BYTES / 2**30:g} GB, which is the limit. Add a part.")


def in_folder(folder: Path) -> list[File]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return _without_litter([File.at(folder / name, name) for name in names])


def in_archive(file: File, stack: ExitStack) -> list[File] | None:
    """The members, which stay readable as long as the stack is open. None where the file is no archive."""
    with _reporting_damage(file.name):
        if file.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            members = _in_zip(file, stack)
        elif file.head[257:262] == b"ustar":
            members = _in_tar(file, stack)
        else:
            return None
    # A spreadsheet is a zip too.
    if any(member.name.startswith("xl/workbook.") or member.name == "META-INF/manifest.xml" for member in members):
        return None
    if any(member.name == "word/document.xml" for member in members):
        raise UserError(f"{file.name} is a Word document. Copy its pairs into a spreadsheet, and add that.")
    return _without_litter(members)


def _in_zip(file: File, stack: ExitStack) -> list[File]:
    stream = _seekable(file, stack)
    try:
        archive = stack.enter_context(zipfile.ZipFile(stream))
    except (NotImplementedError, UnicodeDecodeError) as error:
        raise zipfile.BadZipFile(error) from error
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    # zipfile never gives more than an entry declares, so the declared sizes can be trusted.
    check_size(file.name, sum(entry.file_size for entry in entries))

    def open_entry(entry: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(entry)
        except RuntimeError as error:
            raise UserError(f"{file.name} has a password or a rare compression. Unpack it, and add that.") from error
        except (OSError, ValueError) as error:
            # A damaged index points outside the file.
            raise zipfile.BadZipFile(error) from error

    return [File(entry.filename.replace("\\", "/"), partial(open_entry, entry)) for entry in entries]


def _in_tar(file: File, stack: ExitStack) -> list[File]:
    archive = stack.enter_context(tarfile.TarFile(fileobj=_seekable(file, stack)))
    entries = [entry for entry in archive if entry.isfile()]
    check_size(file.name, sum(entry.size for entry in entries))
    return [File(entry.name, partial(_open_in_tar, archive, entry)) for entry in entries]


def _open_in_tar(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    return archive.extractfile(entry) or io.BytesIO()


def _seekable(file: File, stack: ExitStack) -> IO[bytes]:
    raw = stack.enter_context(file.open_raw())
    if raw.read(len(file.head)) != file.head:
        # Each step back in a compressed stream would decompress it again from its start.
        raw = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with file.open() as stream:
            shutil.copyfileobj(stream, raw)
    raw.seek(0)
    return raw


def _without_litter(files: list[File]) -> list[File]:
    # A name that is not UTF-8 arrives with surrogates, which no table can hold.
    names = (re.sub(r"^(\.*/)+", "", file.name).encode(errors="replace").decode() for file in files)
    named = [File(name, file.open_raw) for name, file in zip(names, files, strict=True) if not LITTER.search(name)]
    return sorted(named, key=lambda file: file.name)
