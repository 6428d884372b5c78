"""The record: an append-only list of what happened to a pair, one JSON object a line."""

import json
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from tulkki.errors import UserError
from tulkki.store import locked


class Event(BaseModel, frozen=True, defer_build=True):
    """Each kind is defined beside the code that writes it. Fields may be added, with defaults, but never renamed."""

    kind: ClassVar[str]
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))


# How `append` begins a line, which tells its kind with no parsing.
_START = re.compile(rb'\{"kind": "([a-z ]+)"')


@dataclass(frozen=True)
class Record:
    path: Path

    def append(self, event: Event) -> None:
        line = json.dumps({"kind": event.kind, **event.model_dump(mode="json")}, ensure_ascii=False)
        with locked(self.path), self.path.open("ab") as file:
            file.truncate(len(self._whole_lines()))
            file.write(f"{line}\n".encode())
            file.flush()
            os.fsync(file.fileno())

    def read[E: Event](self, kind: type[E]) -> list[E]:
        """The events of one kind, oldest first."""
        return list(_events(self.path, self._whole_lines(), kind))

    def _whole_lines(self) -> bytes:
        # A last line with no end is a write that a kill or a full disk cut short.
        data = self.path.read_bytes() if self.path.exists() else b""
        return data[: data.rfind(b"\n") + 1]


# One command asks many things of a record. The key holds the file's contents, so another process's event shows.
@lru_cache(maxsize=32)
def _events(path: Path, data: bytes, kind: Any) -> list[Any]:
    events = []
    for number, line in enumerate(data.splitlines(), 1):
        try:
            start = _START.match(line)
            if (start[1].decode() if start else json.loads(line)["kind"]) == kind.kind:
                events.append(kind.model_validate_json(line))
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"{path}, line {number} is damaged. Restore the file from a backup.") from error
    return events
