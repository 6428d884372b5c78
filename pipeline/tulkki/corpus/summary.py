"""The facts of a corpus version, which the terminal and the page both show."""

from pathlib import Path

from pydantic import BaseModel

FILE = "summary.json"
HELD_OUT = "held out"
OVER_LIMIT = "max_pairs"  # the reason of a pair beyond its source's limit


def sizes(pairs: int, monolingual: dict[str, int]) -> str:
    return ", ".join([f"{pairs:,} training pairs", *(f"{n:,} monolingual {code}" for code, n in monolingual.items())])


class SourceSummary(BaseModel, defer_build=True):
    label: str
    licence: str | None
    weight: float
    read: int
    kept: int
    dropped: dict[str, int]  # by reason
    language: str | None = None  # of monolingual text

    @property
    def reasons(self) -> list[tuple[str, int]]:
        """The commonest first."""
        return sorted(self.dropped.items(), key=lambda each: -each[1])


class HeldOutSummary(BaseModel, defer_build=True):
    name: str
    sentences: int
    mean_words: float  # of the first language
    removed: int  # training pairs that shared a side with it
    near_duplicates: int  # its sentences that differ by one word from one that is still trained on


class Summary(BaseModel, defer_build=True):
    pair: str
    version: str
    change: str
    mean_words: float
    sources: list[SourceSummary]
    held_out: list[HeldOutSummary]
    notes: list[str]
    monolingual: list[SourceSummary] = []

    @staticmethod
    def load(folder: Path) -> Summary:
        return Summary.model_validate_json((folder / FILE).read_bytes())

    @property
    def monolingual_kept(self) -> dict[str, int]:
        codes = sorted({source.language for source in self.monolingual if source.language and source.kept})
        return {code: sum(source.kept for source in self.monolingual if source.language == code) for code in codes}

    @property
    def usable(self) -> int:
        """Training pairs, with those that the user's own `max_pairs` leaves out."""
        return sum(source.kept + source.dropped.get(OVER_LIMIT, 0) for source in self.sources)

    def lines(self) -> list[str]:
        kept = sum(source.kept for source in self.sources)
        lines = [f"{self.pair}: version {self.version}, {sizes(kept, self.monolingual_kept)} ({self.change})"]
        for source in self.sources + self.monolingual:
            licence = f" [{source.licence}]" if source.licence else ""
            lines.append(f"  {source.label}{licence}: kept {source.kept:,} of {source.read:,}")
            lines += [f"  {count:>9,}  {name}" for name, count in source.reasons]
        for each in self.held_out:
            lines.append(
                f"  {each.name}: {each.sentences:,} sentences of {each.mean_words:.1f} words, "
                f"{each.near_duplicates:,} with a near-duplicate in training"
            )
        return lines + [f"  Note: {note}" for note in self.notes]
