"""`python -m tulkki_fairseq.train JOB.json`: trains one model with fairseq's Trainer, and reports on stdout."""

import io
import json
import math
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import tasks, utils
from fairseq.distributed import utils as distributed
from fairseq.trainer import Trainer
from torch.multiprocessing.spawn import spawn

from tulkki.store import locked
from tulkki_fairseq import hardware, weights
from tulkki_fairseq.batches import Pairs
from tulkki_fairseq.convert import convert
from tulkki_fairseq.layers import RAMP_EPOCHS, Dropout, start_from
from tulkki_fairseq.packing import CPU_STEPS, GPU_STEPS, Numbers
from tulkki_fairseq.progress import Progress
from tulkki_fairseq.schedule import BudgetSchedule
from tulkki_fairseq.task import BatchTooLarge, configure, options_of
from tulkki_fairseq.transformer import Transformer

SAVE_EVERY_SECONDS = 60
LEAST_TOKENS_A_GPU = 2048  # with fewer, exchanging gradients costs more than another GPU gains


class Training:
    def __init__(self, cfg: Any, job: dict[str, Any]) -> None:
        self.job, self.checkpoint = job, Path(job["scratch"], "checkpoint.pt")
        self.seed, self.batch_tokens = cfg.common.seed, cfg.dataset.max_tokens
        utils.set_torch_seed(self.seed)
        if cfg.task.precision == "float32":
            hardware.tune_float32()
        task = tasks.setup_task(cfg.task)
        self.model = task.build_model(cfg.model)
        if not hasattr(self.model, "arrange"):
            sys.exit(f"Tulkki does not train fairseq's own {cfg.model._name}. Extend a recipe, and keep its `arch`.")
        if job["parent"]:
            weights.load(self.model, Path(job["parent"]), Path(job["data"], "mapping.npz"))
        if "vectors" in job:
            start_from(self.model.embedding, torch.from_numpy(np.load(Path(job["vectors"], "vectors.npy"))))
        for name, parameter in self.model.named_parameters():
            # Embeddings always learn, because the child has pieces that the parent had not.
            if name.startswith(tuple(job["freeze"])) and parameter is not self.model.embedding.weight:
                parameter.requires_grad = False
        self.trainer = Trainer(cfg, task, self.model, task.build_criterion(cfg.criterion))
        self.trainer.save_checkpoint = lambda *_: None  # it would pickle one at a crash, and hide the cause
        self.rank, self.ranks = self.trainer.data_parallel_rank, self.trainer.data_parallel_world_size
        self.pairs, self.dev = (Pairs.load(Path(job["data"], f"{split}.npz")) for split in ("train", "dev"))
        self.steps = GPU_STEPS if self.trainer.cuda else CPU_STEPS
        self.trainer.reset_dummy_batch(self.sample(self.pairs, np.arange(1)))
        self.epoch = self.pairs.epoch(self.batch_tokens)
        # R-Drop's second pass doubles the cost, so it waits until dropout is at its full rate.
        twice_from = RAMP_EPOCHS * self.epoch if cfg.criterion.r_drop else math.inf
        self.progress = Progress(job["updates"], job["seconds"], job["stop_early"], twice_from)
        self.weight_decay = self.trainer.optimizer.optimizer.defaults.get("weight_decay", 0)
        self.best: dict[str, torch.Tensor] = {}
        self.passes = 1  # a batch is split into as many as the device's memory needs
        if self.checkpoint.exists():
            self.resume()

    def sample(self, pairs: Pairs, rows: Numbers, copies: int = 1) -> dict[str, Any]:
        return pairs.sample(rows, self.model, self.steps, copies)

    def run(self) -> None:
        progress, epoch, threads = self.progress, self.epoch, hardware.ThreadBudget()
        batches = islice(self.pairs.stream(self.batch_tokens, self.seed, self.model.pads), progress.updates, None)
        dropouts = [module for module in self.model.modules() if isinstance(module, Dropout)]
        started, saved = time.monotonic() - progress.seconds, progress.seconds
        while not progress.finished:
            threads.adjust()
            for dropout in dropouts:
                dropout.ramp(progress.updates / epoch)
            # Like dropout, it would only slow the first epochs down.
            for group in self.trainer.optimizer.param_groups:
                group["weight_decay"] = self.weight_decay if progress.updates >= RAMP_EPOCHS * epoch else 0
            self.update(next(batches))
            progress.seconds = self.agreed(time.monotonic() - started)
            if progress.check_due(epoch, len(self.dev.target.ids)) and progress.checked(*self.validate()):
                self.best = {name: value.to("cpu", copy=True) for name, value in self.model.state_dict().items()}
            if self.rank == 0:
                if progress.seconds - saved >= min(SAVE_EVERY_SECONDS, 2 + saved) and not progress.finished:
                    self.save()
                    saved = progress.seconds
                report = {"done": progress.spent() / progress.horizon, "updates": progress.updates}
                report |= {"seconds": progress.seconds, "left": progress.seconds_left()}
                print(json.dumps(progress.last_check | report), flush=True)
        if self.rank == 0:
            self.export(threads.most)

    def agreed(self, seconds: float) -> float:
        """All processes keep one clock and one number of passes, or they would fall out of step."""
        if self.ranks == 1:
            return seconds
        shared = torch.tensor([seconds, self.passes], dtype=torch.float64, device=self.trainer.device)
        torch.distributed.all_reduce(shared, torch.distributed.ReduceOp.MAX)
        self.passes = int(shared[1])
        return float(shared[0])

    def update(self, rows: Numbers) -> None:
        if isinstance(self.trainer.lr_scheduler, BudgetSchedule):
            self.trainer.lr_scheduler.spend(self.progress.spent(ahead=0.5) / self.progress.horizon)
        mine, copies = rows[self.rank :: self.ranks], self.progress.copies()
        while True:
            parts = np.array_split(mine, max(1, min(self.passes, len(mine))))
            try:
                samples = [self.sample(self.pairs, part, copies) for part in parts]
                result = self.trainer.train_step(samples, raise_oom=True)
                break
            except BatchTooLarge:
                if self.passes >= len(mine):
                    raise
                # Coarse sizes would pad each part back up.
                self.passes, self.steps = 2 * self.passes, CPU_STEPS
                if self.ranks > 1:
                    # fairseq leaves this set when a pass fails, and would never exchange gradients again.
                    self.trainer.model.module.accumulate_grads = False
        self.progress.updates += 1
        self.progress.tokens += int(self.pairs.target.lengths[rows].sum())
        # There is no result when float16 overflows and fairseq skips the batch.
        self.progress.loss_since_check += result["loss"] if result else 0

    def validate(self) -> tuple[float, float]:
        batches = self.dev.cut(self.dev.by_length(np.arange(len(self.dev.weights))), self.batch_tokens // self.passes)
        results = [self.trainer.valid_step(self.sample(self.dev, rows[self.rank :: self.ranks])) for rows in batches]
        loss, correct, tokens = (sum(each[name] for each in results) for name in ("loss", "correct", "sample_size"))
        return float(loss / tokens), float(correct / tokens)

    def save(self) -> None:
        # fairseq's own checkpoints hold pickled objects, and a failed write is retried into the same file.
        state = {
            "model": self.model.state_dict(),
            "optimizer": self.trainer.optimizer.state_dict(),
            "best": self.best,
            "progress": asdict(self.progress),
        }
        draft = self.checkpoint.with_suffix(".draft")
        # torch would report a full disk as a fault of its own.
        torch.save(state, buffer := io.BytesIO())
        with draft.open("wb") as file:
            file.write(buffer.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.checkpoint)

    def resume(self) -> None:
        state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        self.model.load_state_dict(state["model"])
        self.trainer.optimizer.load_state_dict(state["optimizer"])
        self.best, self.progress = state["best"], Progress(**state["progress"])
        self.trainer.set_num_updates(self.progress.updates)
        if self.rank == 0:
            print(json.dumps({"resumed": self.progress.updates}), flush=True)

    def export(self, threads: int) -> None:
        out, progress = Path(self.job["out"]), self.progress
        self.model.cpu().load_state_dict(self.best)
        weights.save(self.model, out)
        if isinstance(self.model, Transformer):
            convert(self.model, self.trainer.task.dictionary.symbols, out / "ctranslate2")
        summary = {
            "updates": progress.updates,
            "train_seconds": progress.seconds,
            "tokens_per_second": progress.tokens / progress.seconds,
            "parameters": sum(parameter.numel() for parameter in self.model.parameters()),
            "environment": hardware.environment(self.trainer.task.cfg.precision, threads),
        }
        (out / "training.json").write_text(json.dumps(summary))
        (out / "curve.json").write_text(json.dumps(progress.curve))


def _run(cfg: Any, job: dict[str, Any]) -> None:
    if starter := multiprocessing.parent_process():
        _exit_after(starter.join)
    Training(cfg, job).run()


def settings(job: dict[str, Any], precision: str, processes: int) -> Any:
    meeting = Path(job["scratch"], "meeting")
    meeting.unlink(missing_ok=True)
    return configure(
        Path(job["out"]),
        seed=job["seed"],
        precision=precision,
        amp=precision == "float16",
        distributed_world_size=processes,
        distributed_backend="nccl" if torch.cuda.is_available() else "gloo",
        distributed_init_method=f"file://{meeting}",
        ddp_backend="legacy_ddp",
    )


def main(job: dict[str, Any]) -> None:
    gpus, batch = torch.cuda.device_count(), options_of(Path(job["out"]))["max_tokens"]
    processes = int(os.environ.get("TULKKI_PROCESSES", max(1, min(gpus, batch // LEAST_TOKENS_A_GPU))))
    cfg = settings(job, hardware.precision(), processes)
    with ExitStack() as held:
        cards = [str(torch.cuda.get_device_properties(index).uuid) for index in range(gpus)]
        for card in [] if os.environ.get("TULKKI_SHARE_GPU") else sorted(cards):
            print(json.dumps({"waiting": card}), flush=True)
            held.enter_context(locked(Path(job["locks"], f"gpu-{card}")))
        if processes == 1:
            _run(cfg, job)
        else:
            cfg.distributed_training.distributed_rank = None
            spawn(distributed.distributed_main, (_run, cfg, {"job": job}), processes)  # type: ignore[no-untyped-call]


def _exit_after(wait: Callable[[], object]) -> None:
    def watch() -> None:
        wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    # The parent holds the other end of stdin, so this read ends when the parent does, even by kill -9.
    _exit_after(lambda: os.read(0, 1))
    main(json.loads(Path(sys.argv[1]).read_bytes()))
