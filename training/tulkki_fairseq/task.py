"""The fairseq task: one vocabulary for both sides, and each step in the precision that suits the device."""

import json
import os
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import torch
from fairseq import options
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models import MODEL_DATACLASS_REGISTRY
from fairseq.tasks import FairseqTask, register_task

from tulkki_fairseq.replay import Replay


class BatchTooLarge(RuntimeError):
    """Memory ran out before any weight changed, so the batch can be tried again in parts."""


@dataclass
class TaskConfig(FairseqDataclass):
    pieces: str = "pieces.json"
    precision: str = "float32"


@register_task("tulkki", dataclass=TaskConfig)
class Task(FairseqTask):
    def __init__(self, cfg: TaskConfig) -> None:
        super().__init__(cfg)
        self.dtype = getattr(torch, cfg.precision)
        self.replay: Replay | None = None
        self.dictionary = Dictionary()
        for piece in json.loads(Path(cfg.pieces).read_bytes()):
            self.dictionary.add_symbol(piece)

    @property
    def source_dictionary(self) -> Dictionary:
        return self.dictionary

    target_dictionary = source_dictionary

    def autocast(self, sample: dict[str, Any]) -> AbstractContextManager[Any]:
        return torch.autocast(sample["target"].device.type, self.dtype, enabled=self.dtype != torch.float32)

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool
    ) -> Any:
        def learn(tensors: dict[str, Any]) -> Any:
            with self.autocast(tensors):
                loss, statistics = criterion(model, tensors)
            optimizer.backward(loss * tensors["weight"])
            return statistics

        tensors = {name: sample[name] for name in ("net_input", "places", "target")}
        tensors["weight"] = sample["target"].new_full((), not ignore_grad)
        replays = sample["target"].is_cuda and model.replayable and not os.environ.get("TULKKI_NO_GRAPHS")
        if replays and self.replay is None:
            self.replay = Replay(learn, list(optimizer.params))
        try:
            statistics = (self.replay or learn)(tensors)
        except torch.OutOfMemoryError as error:
            self.replay = None  # its recordings hold memory
            raise BatchTooLarge(*error.args) from error
        return statistics["loss"], sample["ntokens"], statistics

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        if self.dtype == torch.float16:
            # fairseq would step its wrapper, which the scaler takes for another optimiser and unscales again.
            optimizer.scaler.step(optimizer.optimizer)
            optimizer.scaler.update()
        else:
            optimizer.step()

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        with self.autocast(sample):
            loss, statistics = criterion(model, sample)
        return loss, sample["ntokens"], statistics

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        criterion.reduce_metrics(logging_outputs)


def options_of(folder: Path) -> dict[str, Any]:
    """`model.json` holds fairseq's settings as its command line would take them."""
    return dict(json.loads((folder / "model.json").read_bytes())["fairseq"])


def configure(folder: Path, **more: object) -> Any:
    given = {"lr_scheduler": "budget"} | options_of(folder)
    given |= {"task": "tulkki", "criterion": "fused_cross_entropy", "pieces": folder / "pieces.json", **more}
    arguments = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in given.items()
        if value is not False
    ]
    parsed, unknown = options.parse_args_and_arch(options.get_training_parser(), arguments, parse_known=True)
    if unknown:
        own = [each.name for each in fields(MODEL_DATACLASS_REGISTRY.get(parsed.arch, FairseqDataclass))][1:]
        sys.exit(f"{unknown[0].partition('=')[0]} is no option here. Mend the recipe. Its model has: {', '.join(own)}.")
    return convert_namespace_to_omegaconf(parsed)
