import json
from pathlib import Path

import numpy as np
import pytest
import torch

from tulkki.models import fairseq
from tulkki_fairseq import hardware, weights
from tulkki_fairseq.packing import CPU_STEPS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU here")


@pytest.mark.parametrize("arch", ["packed_transformer", "attention_rnn"])
@pytest.mark.parametrize("precision", ["by the card", "float16"])
def test_a_model_learns_on_the_gpu_and_loads_on_the_cpu(job, training, arch, precision):
    run = training(job(arch, updates=300), hardware.precision() if precision == "by the card" else precision)
    assert run.model.embedding.weight.is_cuda
    run.run()
    model, _ = weights.restore(Path(run.job["out"]))
    sample = run.dev.sample(np.arange(40), model, CPU_STEPS)
    with torch.no_grad():
        _, statistics = run.trainer.criterion(model.eval(), sample)
    assert statistics["correct"] / sample["ntokens"] > 0.95


@pytest.mark.parametrize("arch", ["packed_transformer", "attention_rnn"])
def test_a_replayed_step_gives_the_gradients_of_a_plain_one(job, training, arch):
    from fairseq import utils

    run = training(job(arch, dropout=0))

    def gradients(*batches):
        run.trainer.zero_grad()
        for rows in batches:
            sample = utils.move_to_cuda(run.sample(run.pairs, rows))
            run.trainer.task.train_step(sample, run.model, run.trainer.criterion, run.trainer.optimizer, 0, False)
        return [each.grad.clone() for each in run.model.parameters()]

    first, second = np.arange(16), np.arange(16, 32)
    gradients(first, first, second, second)
    assert run.trainer.task.replay.graphs
    replayed = gradients(first, second)
    run.trainer.task.replay, run.model.replayable = None, False
    torch.testing.assert_close(replayed, gradients(first, second), rtol=1e-2, atol=1e-2)


def test_a_batch_too_large_for_the_card_is_split(job, training):
    run = training(job(width=512, feed_forward=8192))
    torch.cuda.set_per_process_memory_fraction(2e9 / torch.cuda.mem_get_info()[1])
    try:
        run.update(np.arange(1000).repeat(4))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert run.passes > 1
    assert run.progress.updates == 1


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there are fewer than two GPUs here")
def test_a_model_learns_on_two_gpus(job, monkeypatch):
    orders = job(updates=300)
    path = Path(orders["out"], "job.json")
    path.write_text(json.dumps(orders))
    monkeypatch.setenv("TULKKI_PROCESSES", "2")
    with fairseq.running("train", path) as trainer:
        assert json.loads(list(trainer.stdout)[-1])["dev_accuracy"] > 0.95
