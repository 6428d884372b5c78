"""Stock fairseq 0.12.2, for the training benchmarks."""

import json
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
from training_measure import Measured, measure

from tulkki.models import fairseq
from tulkki.models.text import Text
from tulkki.models.vocabulary import Vocabulary

TRANSFORMER = """
    --arch transformer --encoder-layers 3 --decoder-layers 3 --encoder-embed-dim 256 --decoder-embed-dim 256
    --encoder-ffn-embed-dim 1024 --decoder-ffn-embed-dim 1024 --encoder-attention-heads 4 --decoder-attention-heads 4
    --encoder-normalize-before --decoder-normalize-before
"""
# The recipe of fairseq's examples/translation, with a shorter warm-up. It stops when BLEU on dev has not risen in 100
# epochs, and keeps the best.
IWSLT = """
    --arch transformer_iwslt_de_en --share-decoder-input-output-embed --dropout 0.3 --max-tokens 4096
    --optimizer adam --adam-betas (0.9,0.98) --weight-decay 0.0001 --clip-norm 0
    --lr 5e-4 --lr-scheduler inverse_sqrt --warmup-updates 400
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --eval-bleu --eval-bleu-args {"beam":5,"max_len_a":1.2,"max_len_b":10} --eval-bleu-remove-bpe sentencepiece
    --best-checkpoint-metric bleu --maximize-best-checkpoint-metric --validate-interval 25 --save-interval 25
    --patience 4 --no-epoch-checkpoints --no-last-checkpoints
"""
# Importing the plug-in lets fairseq run on this Python. Its shortcut for post-norm encoders needs a torch of 2022.
START = """
import torch, tulkki_fairseq
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
TransformerEncoderLayerBase.can_use_fastpath = property(lambda _: False, lambda *_: None)
torch.set_float32_matmul_precision({products!r})
from fairseq_cli.{program} import cli_main
cli_main()
"""
LOGGING = "--num-workers 0 --log-format json --log-interval 10 --no-save-optimizer-state"
TRAINING = """
    --share-all-embeddings --dropout 0.2 --max-tokens 2048
    --optimizer adam --adam-betas (0.9,0.98) --lr 2e-3 --lr-scheduler inverse_sqrt --warmup-updates 300
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
"""


@dataclass
class Stock:
    """Works on the text that Tulkki trains on, cut into the same pieces."""

    folder: Path
    vocabulary: Vocabulary
    products: str = "highest"  # with `medium`, torch multiplies matrices in bfloat16 where the processor can

    def run(self, program: str, *arguments: object) -> Measured:
        # Its checkpoints hold pickled settings, and these are ones that it has just written itself.
        variables = fairseq.environment() | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
        code = START.format(products=self.products, program=program)
        return measure([sys.executable, "-c", code, *arguments], variables, folder=self.folder)

    def prepare(self, text: Text, test: list[str]) -> None:
        self.folder.mkdir()
        splits = {name: pairs.select(text.direction) for name, pairs in (("train", text.train), ("valid", text.dev))}
        for name, sides in (splits | {"test": (test, test)}).items():
            for side, lines in zip("st", sides, strict=True):
                pieces = self.vocabulary.source.encode(list(lines), out_type=str)
                (self.folder / f"{name}.{side}").write_text("".join(f"{' '.join(line)}\n" for line in pieces))
        prefixes = [f"--{name}pref={name}" for name in ("train", "valid", "test")]
        self.run("preprocess", "-s=s", "-t=t", "--joined-dictionary", "--destdir=data", *prefixes)

    def fit(self, minutes: float, options: str) -> tuple[Measured, list[dict[str, str]]]:
        """The run and its log."""
        half = ["--fp16"] if ctranslate2.get_cuda_device_count() else []
        done = self.run("train", "data", *(options + LOGGING).split(), *half, f"--stop-time-hours={minutes / 60}")
        return done, [json.loads(line) for line in re.findall(r'\{"epoch".*', done.output + done.log)]

    def train(self, minutes: float, model: str = TRANSFORMER) -> tuple[Measured, float, dict[str, float]]:
        """The run, its median target tokens a second, and the minutes of training behind each checkpoint."""
        done, logs = self.fit(minutes, model + TRAINING)
        speed = statistics.median(float(log["wps"]) for log in logs if "wps" in log)
        *epochs, last = [log for log in logs if "train_wall" in log and "train_wps" in log]
        times = {f"checkpoint{log['epoch']}.pt": float(log["train_wall"]) / 60 for log in epochs}
        return done, speed, times | {"checkpoint_last.pt": float(last["train_wall"]) / 60}

    def generate(self, checkpoint: str, split: str) -> tuple[Measured, list[str]]:
        options = [f"--path=checkpoints/{checkpoint}", f"--gen-subset={split}", "--beam=5", "--batch-size=64"]
        done = self.run("generate", "data", *options, "--num-workers=0")
        found = sorted((int(row), line) for row, line in re.findall(r"^H-(\d+)\t\S+\t(.*)", done.output, re.MULTILINE))
        return done, [self.vocabulary.join(line.split()) for _, line in found]
