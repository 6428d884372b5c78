"""What the record says of evaluation: outputs that were submitted, scores, and speakers' judgements."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import BaseModel

from tulkki.record import Event, Record
from tulkki.settings.systems import DirectionField
from tulkki.workspace import Workspace

Origin = Literal["baseline", "trained", "submitted"]

OUTPUT = "output.txt"
STATISTICS = "statistics.npz"
SAMPLES = "samples.npy"


class Submission(Event, frozen=True):
    kind: ClassVar[str] = "submission"
    direction: DirectionField
    test: str
    system: str
    sources: str  # a fingerprint of the sentences that were translated
    outputs: str  # the folder's name among the workspace's kept files


class Withdrawal(Event, frozen=True):
    """What was submitted under this name up to now is off the board, with its scores."""

    kind: ClassVar[str] = "withdrawal"
    direction: DirectionField
    test: str
    system: str


class Totals(BaseModel, frozen=True, defer_build=True):
    bleu: float
    chrf: float
    ter: float


class LengthBand(Totals, frozen=True):
    shortest: int  # in words of the source
    longest: int
    sentences: int


class Overlap(BaseModel, frozen=True, defer_build=True):
    """The test sentences that a model or its ancestors were trained on."""

    sentences: int
    at_stake: float  # the points of BLEU or chrF++, whichever is more, that their matches earn
    unseen: Totals | None  # the scores on the other sentences


class Measures(Totals, frozen=True):
    bleu_ci: tuple[float, float]
    chrf_ci: tuple[float, float]
    ter_ci: tuple[float, float]
    plain: Totals | None  # with spelling left as it is, where that differs
    overlap: Overlap | None
    by_length: list[LengthBand]
    signature: str
    chrf_signature: str
    ter_signature: str
    spelling: str


class OffTarget(BaseModel, frozen=True, defer_build=True):
    """The sentences of an output whose language could be told, and those of them that are in another."""

    judged: int
    wrong: int


class Score(Event, frozen=True):
    kind: ClassVar[str] = "score"
    direction: DirectionField
    test: str
    test_digest: str
    system: str
    origin: Origin
    corpus: str  # the version that a model was trained on, or else the one that was current
    model: str | None = None
    recipe: str | None = None
    parent: str | None = None
    seed: int | None = None
    method: str  # a fingerprint of the rules of scoring, to tell when they change
    outputs: str  # this and the next are folders among the workspace's kept files
    statistics: str
    measures: Measures
    off_target: OffTarget | None = None  # of a zero-shot output

    def has_files(self, workspace: Workspace) -> bool:
        """A backup that was made during a job can hold the event without them."""
        return all((workspace.kept.root / name).is_dir() for name in (self.outputs, self.statistics))


class Sheet(Event, frozen=True):
    """The key to a blind sheet. It stays in the record, so that the sheet itself gives nothing away."""

    kind: ClassVar[str] = "sheet"
    code: str
    direction: DirectionField
    test: str
    test_digest: str
    systems: tuple[str, str]
    outputs: tuple[str, str]
    sentences: list[int]  # each row's place in the test set
    swapped: list[bool]  # whether the row shows the second system as A


class Judgement(Event, frozen=True):
    """One speaker's answers to one sheet, counted for its first system."""

    kind: ClassVar[str] = "judgement"
    sheet: str
    judge: str
    wins: int
    ties: int
    losses: int


def not_withdrawn[E: (Submission, Score)](record: Record, kind: type[E]) -> list[E]:
    ends = {(each.direction, each.test, each.system): each.time for each in record.read(Withdrawal)}
    return [
        each for each in record.read(kind) if each.time >= ends.get((each.direction, each.test, each.system), each.time)
    ]


def read_output(folder: Path) -> list[str]:
    return (folder / OUTPUT).read_bytes().decode().split("\n")[:-1]


def write_output(folder: Path, lines: list[str]) -> None:
    (folder / OUTPUT).write_bytes("".join(line.replace("\n", " ") + "\n" for line in lines).encode())
