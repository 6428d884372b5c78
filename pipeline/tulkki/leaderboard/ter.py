"""sacreBLEU's TER with a faster edit distance, where nearly all of its time goes. The numbers are the same."""

from typing import Any

from sacrebleu.metrics import lib_ter
from sacrebleu.metrics.ter import TER


class FastTER(TER):
    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[Any, Any]) -> list[float]:
        references = ref_kwargs["ref_words"]
        edits = min(_edits(hypothesis.split(), reference) for reference in references)
        return [edits, sum(map(len, references)) / len(references)]


def _edits(words: list[str], reference: list[str]) -> int:
    """Shifts, for as long as sacreBLEU's search finds one that helps, plus the edit distance that is left."""
    if not words or not reference:
        return len(words) + len(reference)
    distance = _EditDistance(reference)
    shifts = tried = 0
    while True:
        gain, shifted, tried = lib_ter._shift(words, reference, distance, tried)
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + distance(words)[0]
        words, shifts = shifted, shifts + 1


class _EditDistance:
    """Myers's bit-parallel edit distance: bit j of an integer is cell j of a row, so a row takes a few operations."""

    def __init__(self, reference: list[str]) -> None:
        self.reference = reference
        self.places: dict[str, int] = {}
        for place, word in enumerate(reference):
            self.places[word] = self.places.get(word, 0) | 1 << place
        self.known: dict[tuple[str, ...], tuple[int, str]] = {}
        self.beam_search = lib_ter.BeamEditDistance(reference)

    def __call__(self, words: list[str]) -> tuple[int, str]:
        key = tuple(words)
        if key not in self.known:
            self.known[key] = self._align(words) or self.beam_search(words)
        return self.known[key]

    def _align(self, words: list[str]) -> tuple[int, str] | None:
        """The distance and its operations. None where they leave sacreBLEU's beam, whose answer may then differ."""
        width = len(self.reference)
        everywhere = (1 << width) - 1
        # Which cells are one more (`rises`) or one less (`falls`) than the cell to their left.
        rises, falls = everywhere, 0
        rows = []
        for word in words:
            matches = self.places.get(word, 0)
            as_diagonal = (((matches & rises) + rises) ^ rises) | matches | falls
            over_above = falls | ~(as_diagonal | rises)
            rows.append((matches, as_diagonal, over_above))
            over, under = over_above << 1 | 1, (rises & as_diagonal) << 1
            rises, falls = (under | ~(as_diagonal | over)) & everywhere, over & as_diagonal & everywhere

        slope, beam = width / len(words), lib_ter._BEAM_WIDTH
        row, column, trace = len(words), width, ""
        while row:
            if width >= beam and not -beam <= column - int(row * slope) < beam:
                return None
            matches, as_diagonal, over_above = rows[row - 1]
            cell = 1 << column >> 1
            # Ties break in sacreBLEU's order, since the alignment decides which shifts are tried.
            if matches & cell:
                row, column, trace = row - 1, column - 1, " " + trace
            elif cell & ~as_diagonal:
                row, column, trace = row - 1, column - 1, "s" + trace
            elif not cell or over_above & cell:
                row, trace = row - 1, "d" + trace
            else:
                column, trace = column - 1, "i" + trace
        trace = "i" * column + trace
        return len(trace) - trace.count(" "), trace
