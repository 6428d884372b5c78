"""Subwords: a SentencePiece model for each side, and one list of pieces for both."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

EOS = 2
MOST_SENTENCES = 200_000
RESERVED = 4 + 256  # fairseq's four symbols, and a piece for each byte
# Byte pieces can spell a line break, or half a character.
_BREAKS = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029▁]+")


def learn(texts: Sequence[str], size: int) -> SentencePieceProcessor:
    """BPE with about `size` pieces, or as many as the text can fill. Any character can be spelled in bytes."""
    sample = texts[:: len(texts) // MOST_SENTENCES + 1]
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(sample),
        model_writer=model,
        model_type="bpe",
        # A script with thousands of characters needs room for them before any merge.
        vocab_size=RESERVED + max(size - RESERVED, len(set("".join(sample))) * 5 // 4),
        hard_vocab_limit=False,
        character_coverage=0.9999,
        byte_fallback=True,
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
    )
    return SentencePieceProcessor(model_proto=model.getvalue())


def pieces_of(model: SentencePieceProcessor) -> list[str]:
    return list(model.id_to_piece(list(range(len(model)))))


@dataclass(frozen=True)
class Vocabulary:
    source: SentencePieceProcessor
    target: SentencePieceProcessor

    @staticmethod
    def load(folder: Path) -> "Vocabulary":
        return Vocabulary(*(SentencePieceProcessor(str(folder / f"{side}.spm")) for side in ("source", "target")))

    def save(self, folder: Path) -> None:
        (folder / "source.spm").write_bytes(self.source.serialized_model_proto())
        (folder / "target.spm").write_bytes(self.target.serialized_model_proto())
        (folder / "pieces.json").write_bytes(json.dumps(self.pieces, ensure_ascii=False).encode())

    @property
    def pieces(self) -> list[str]:
        """In the order of the embeddings."""
        return list(dict.fromkeys(pieces_of(self.source) + pieces_of(self.target)))

    def join(self, pieces: list[str]) -> str:
        """A model's output as one line of text."""
        return _BREAKS.sub(" ", self.target.decode(pieces).replace("\ufffd", "")).strip()
