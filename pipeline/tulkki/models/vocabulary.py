"""The units of text: a SentencePiece model for each side, and one list of pieces for both."""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

import regex
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from tulkki.settings.systems import Units

EOS, UNKNOWN = 2, "<unk>"
MOST_SENTENCES = 200_000
RESERVED = 4 + 256  # fairseq's four symbols, and a piece for each byte
WORDS_A_PIECE = 4  # a vocabulary of words is this many times the size of one of subwords
SAMPLING = 0.3  # the lower, the more often a sentence is cut in an unlikely way
WAYS_A_WORD = 64
SYNTHETIC = "<synthetic>"
# Byte pieces can spell a line break, or half a character.
_BREAKS = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029▁]+")
_WORD = regex.compile(r"▁?(?:[\p{L}\p{M}\p{N}\u200c\u200d]+|[^▁])")


def language_tag(code: str) -> str:
    return f"<to:{code}>"


def source_tag(name: str) -> str:
    return f"<tag:{name}>"


def learn(texts: Sequence[str], size: int, units: Units = "bpe") -> SentencePieceProcessor:
    """About `size` pieces, or as many as the text can fill. All units but words can spell any character in bytes."""
    sample, model = texts[:: len(texts) // MOST_SENTENCES + 1], io.BytesIO()
    options: dict[str, Any] = {"model_type": units, "byte_fallback": True}
    # A script with thousands of characters needs room for them before any merge.
    size = RESERVED + max(size - RESERVED, len(set("".join(sample))) * 5 // 4)
    if units == "byte":
        # With no characters to know, it spells them all.
        sample, options["model_type"] = ["a"], "char"
    elif units == "word":
        # A word that comes once stays unknown, so that the model learns what to do with one.
        counts = Counter(word for text in sample for word in _words(text)).most_common(size * WORDS_A_PIECE)
        known = [word for word, count in counts if count > 1]
        # The trainer only lists them, and needs some text that is not among them.
        sample, size, options = ["\ue000"], RESERVED + len(known), {"model_type": "char", "user_defined_symbols": known}
    SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=0.9999,
        split_digits=True,
        # The default, NFKC, would turn 1½ into 11⁄2, and joiners into spaces.
        normalization_rule_name="identity",
        max_sentence_length=1 << 20,
        # As fairseq numbers them.
        bos_id=0,
        pad_id=1,
        eos_id=EOS,
        unk_id=3,
        minloglevel=2,
        **options,
    )
    return SentencePieceProcessor(model_proto=model.getvalue())


def _words(text: str) -> list[str]:
    """SentencePiece's own words would keep their punctuation."""
    return list(_WORD.findall("▁" + text.replace(" ", "▁")))


def has_words(model: SentencePieceProcessor) -> bool:
    return bool(model.piece_to_id("<0x00>") == model.unk_id())


def cut(model: SentencePieceProcessor, texts: list[str]) -> list[list[str]]:
    """Each text's pieces. A word that the model does not know keeps its spelling here."""
    return [_words(text) for text in texts] if has_words(model) else list(model.encode(texts, out_type=str))


def numbers(model: SentencePieceProcessor, texts: list[str], sampled: bool = False) -> list[list[int]]:
    """Each text's pieces as the model numbers them, and EOS. A unigram model can cut by chance (Kudo 2018)."""
    if has_words(model):
        return [[*model.piece_to_id(words), EOS] for words in cut(model, texts)]
    return _sampled(model, texts) if sampled else list(model.encode(texts, add_eos=True))


def _sampled(model: SentencePieceProcessor, texts: list[str]) -> list[list[int]]:
    """Word by word, since no piece spans two. SentencePiece's own sampling differs in each process, seed or not."""
    chance = Random(0)

    @cache
    def ways(word: str) -> tuple[list[list[int]], list[float]]:
        found = model.nbest_encode_as_ids(word, WAYS_A_WORD)
        scores = [sum(model.get_score(each)) for each in found]
        return found, list(accumulate(math.exp(SAMPLING * (score - scores[0])) for score in scores))

    def draw(word: str) -> list[int]:
        found, weights = ways(word)
        return chance.choices(found, cum_weights=weights)[0]

    return [[*(piece for word in text.split(" ") if word for piece in draw(word)), EOS] for text in texts]


def lower_first(text: str) -> str:
    """Not in EU or USA. Lower case adds a dot to İ."""
    return text if text[1:2].isupper() else text[:1].lower()[:1] + text[1:]


def pieces_of(model: SentencePieceProcessor) -> list[str]:
    return list(model.id_to_piece(list(range(len(model)))))


@dataclass(frozen=True)
class Vocabulary:
    source: SentencePieceProcessor
    target: SentencePieceProcessor
    tags: tuple[str, ...] = ()  # pieces that stand before a source sentence, and that no text can spell

    @staticmethod
    def load(folder: Path) -> Vocabulary:
        sides = [SentencePieceProcessor(str(folder / f"{side}.spm")) for side in ("source", "target")]
        pieces = json.loads((folder / "pieces.json").read_bytes())
        tags = (piece for piece in pieces if piece.startswith(("<to:", "<tag:", SYNTHETIC)))
        return Vocabulary(sides[0], sides[1], tuple(tags))

    def save(self, folder: Path) -> None:
        (folder / "source.spm").write_bytes(self.source.serialized_model_proto())
        (folder / "target.spm").write_bytes(self.target.serialized_model_proto())
        (folder / "pieces.json").write_bytes(json.dumps(self.pieces, ensure_ascii=False).encode())

    @property
    def pieces(self) -> list[str]:
        """In the order of the embeddings."""
        return list(dict.fromkeys([*pieces_of(self.source), *pieces_of(self.target), *self.tags]))

    def prefix(self, target: str, tags: Iterable[str]) -> list[str]:
        """What stands before a source sentence. A model with one target language has no tag for it."""
        return [each for each in (language_tag(target), *sorted(tags)) if each in self.tags]

    def join(self, pieces: list[str]) -> str:
        """A model's output as one line of text."""
        text = self.target.decode([piece for piece in pieces if piece != UNKNOWN and piece not in self.tags])
        return _BREAKS.sub(" ", text.replace("\ufffd", "")).strip()
