"""The record: an append-only list of what happened to a pair, one JSON object a line."""

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, TypeVar

from pydantic import BaseModel, Field

from tulkki.errors import UserError
from tulkki.store import locked


class Event(BaseModel, frozen=True, defer_build=True):
    """Each kind is defined beside the code that writes it. Fields may be added, with defaults, but never renamed."""

    kind: ClassVar[str]
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))


E = TypeVar("E", bound=Event)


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

    def read(self, kind: type[E]) -> list[E]:
        """The events of one kind, oldest first."""
        events = []
        for number, line in enumerate(self._whole_lines().splitlines(), 1):
            try:
                fields = json.loads(line)
                if fields["kind"] == kind.kind:
                    events.append(kind.model_validate(fields))
            except ValueError as error:
                raise UserError(f"{self.path}, line {number} is damaged. Restore the file from a backup.") from error
        return events

    def _whole_lines(self) -> bytes:
        # A last line with no end is a write that a kill or a full disk cut short.
        data = self.path.read_bytes() if self.path.exists() else b""
        return data[: data.rfind(b"\n") + 1]
