import json
import shutil
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
import torch

from tulkki.models import fairseq, recipes, skipgram
from tulkki.store import Store
from tulkki_fairseq import weights
from tulkki_fairseq.convert import convert
from tulkki_fairseq.packing import CPU_STEPS, EOS, PAD
from tulkki_fairseq.progress import Progress


@pytest.fixture(scope="module")
def learned(job, training):
    run = training(job(updates=300, cpu=True))
    run.run()
    return run


def test_the_transformer_learns_a_small_task(learned):
    assert learned.progress.curve[-1]["dev_accuracy"] > 0.95


def test_the_rnn_learns_a_small_task(job, training):
    run = training(job("attention_rnn", updates=300))
    run.run()
    assert run.progress.curve[-1]["dev_accuracy"] > 0.95


def test_the_exported_model_in_float32_gives_the_trained_models_greedy_output(learned, tmp_path):
    model, pieces = weights.restore(Path(learned.job["out"]))
    convert(model.eval(), pieces.symbols, tmp_path / "exported", quantization=None)
    translator = ctranslate2.Translator(str(tmp_path / "exported"))
    for row in range(20):
        source, output = learned.dev.source.padded(np.array([row])), [EOS]
        while len(output) < 2 or (output[-1] != EOS and len(output) < 30):
            features = model(**model.arrange(source, np.array([output]), CPU_STEPS)[0])
            output.append(int((features[len(output) - 1] @ model.embedding.weight.T).argmax()))
        found = translator.translate_batch([[pieces[token] for token in source[0, :-1].tolist()]], beam_size=1)
        assert found[0].hypotheses[0] == [pieces[token] for token in output[1:-1]]


def interrupted(run, after):
    update = run.update

    def counted(rows):
        if run.progress.updates == after:
            run.save()
            raise KeyboardInterrupt
        update(rows)

    run.update = counted
    with pytest.raises(KeyboardInterrupt):
        run.run()


def steps_of(run):
    """Runs to the end, and gives each update's rows and rate, and the tokens so far."""
    steps, update = [], run.update

    def watched(rows):
        update(rows)
        steps.append((rows.tolist(), run.trainer.get_lr(), run.progress.tokens))

    run.update = watched
    run.run()
    return steps


def test_a_resumed_run_goes_on_with_its_schedule_and_its_place_in_the_data(job, training):
    whole, orders = training(job(updates=50, cpu=True)), job(updates=50, cpu=True)
    stopped = training(orders)
    interrupted(stopped, after=37)
    resumed = training(orders)
    states = (run.trainer.optimizer.state_dict()["state"] for run in (stopped, resumed))
    torch.testing.assert_close(*states, rtol=0, atol=0)
    assert steps_of(resumed) == steps_of(whole)[37:]


def test_a_child_starts_afresh_from_its_parent_and_a_retry_resumes_the_child(job, training, learned, data, tmp_path):
    mapped = shutil.copytree(data, tmp_path / "data")
    same = np.arange(len(learned.model.embedding.weight))
    np.savez(mapped / "mapping.npz", child=same, parent=same, share=np.ones(len(same), np.float32))
    orders = job(parent=learned.job["out"], data=mapped, cpu=True)
    child = training(orders)
    torch.testing.assert_close(child.model.state_dict(), learned.model.state_dict())
    assert (child.progress.updates, child.progress.curve, dict(child.trainer.optimizer.optimizer.state)) == (0, [], {})
    interrupted(child, after=5)
    torch.testing.assert_close(training(orders).model.state_dict(), child.model.state_dict())


def test_a_full_disk_during_a_checkpoint_leaves_the_one_before(job, training):
    orders = job()
    run = training(orders)
    interrupted(run, after=3)

    run.progress.updates = 9
    run.checkpoint.with_suffix(".draft").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        run.save()
    assert training(orders).progress.updates == 3
    assert len(list(Path(orders["scratch"]).glob("*.pt"))) == 1


def test_a_batch_too_large_for_memory_is_split_and_gives_the_same_update(job, training):
    roomy, cramped = (training(job(dropout=0, cpu=True)) for _ in range(2))

    def refuse(model, arguments, inputs):
        if (inputs["target"]["positions"][inputs["target"]["tokens"] != PAD] == 0).sum() > 15:
            raise torch.OutOfMemoryError("out of memory")

    cramped.model.register_forward_pre_hook(refuse, with_kwargs=True)
    for run in (roomy, cramped):
        run.update(np.arange(32))
    assert cramped.passes == 4
    assert cramped.validate() == pytest.approx(roomy.validate(), rel=1e-2)


def test_two_processes_learn_what_one_does(job, training, monkeypatch):
    alone, orders = training(job(dropout=0, cpu=True)), job(dropout=0, cpu=True)
    alone.run()
    path = Path(orders["out"], "job.json")
    path.write_text(json.dumps(orders))
    monkeypatch.setenv("TULKKI_PROCESSES", "2")
    monkeypatch.setenv("TULKKI_PRECISION", "float32")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with fairseq.running("train", path) as trainer:
        reports = [json.loads(line) for line in trainer.stdout]
    assert [report["updates"] for report in reports] == list(range(1, 21))
    assert reports[-1]["dev_loss"] == pytest.approx(alone.progress.curve[-1]["dev_loss"], rel=0.03)


def test_a_run_of_one_update_gets_a_rate_and_keeps_trained_weights(job, training):
    run = training(job(updates=1, cpu=True))
    before = run.model.embedding.weight.detach().clone()
    run.run()
    assert not weights.restore(Path(run.job["out"]))[0].embedding.weight.equal(before)


@pytest.mark.parametrize(("epochs", "decayed"), [(7, False), (10, True)])
def test_weights_decay_only_once_the_text_has_repeated(job, training, epochs, decayed):
    def size(weight_decay):
        run = training(job(updates=epochs * 2, max_tokens=6000, weight_decay=weight_decay, cpu=True))
        run.epoch = 2
        run.pairs.weights[100:] = 0
        run.run()
        return float(run.model.encoder_layers[0].expand.weight.detach().norm())

    assert (size(5) < size(0)) == decayed


def test_a_run_that_stops_improving_winds_down_early():
    progress = Progress(max_updates=1000, max_seconds=None, stop_early=True)
    best = []
    for accuracy in (0.3, 0.5, 0.4, 0.4, 0.4, 0.4):
        progress.updates, progress.tokens = progress.updates + 50, progress.tokens + 100
        best.append(progress.checked(1 - accuracy, accuracy))
    assert best == [True, True, False, False, False, False]
    assert 0.3 < progress.horizon < 0.4


@pytest.mark.parametrize("budget", ["max_updates", "max_seconds"])
@pytest.mark.parametrize(("length", "doubled"), [(100, 70), (50, 0)])
def test_batches_pass_twice_only_in_a_run_that_has_most_of_its_budget_left_by_then(budget, length, doubled):
    progress = Progress(**{"max_updates": None, "max_seconds": None, budget: length}, stop_early=False, twice_from=30)
    copies = []
    while not progress.finished:
        copies.append(progress.copies())
        progress.updates, progress.seconds = progress.updates + 1, progress.seconds + 1
    assert copies == [1] * (length - doubled) + [2] * doubled


@pytest.mark.parametrize("name", ["adam", "adadelta", "rmsprop", "sgd"])
def test_each_other_optimiser_lowers_the_loss_at_its_shipped_rate(job, training, name):
    run = training(job(updates=40, cpu=True, optimizer=name, **recipes.recipe(None, "transformer").optimisers[name]))
    before, _ = run.validate()
    run.run()
    assert run.progress.curve[-1]["dev_loss"] < before - 1


def test_skipgram_vectors_repeat_whatever_was_in_memory(data, tmp_path, monkeypatch):
    monkeypatch.setattr(skipgram, "MOST_EPOCHS", 1)
    found = []
    for number in range(3):
        folder = Store(tmp_path).ensure("vectors", number, {}, lambda job: skipgram.write(job, data, 16))
        found.append(np.load(folder / "vectors.npy"))
        np.full(1_000_000, np.nan, np.float32)
    assert found[0].any() and all(np.array_equal(each, found[0]) for each in found)


@pytest.mark.parametrize("arch", ["packed_transformer", "attention_rnn"])
def test_a_frozen_part_stays_as_it_was_and_the_rest_learns(job, training, arch):
    run = training(job(arch, updates=3, cpu=True) | {"freeze": ["encoder"]})
    before = {name: each.detach().clone() for name, each in run.model.named_parameters()}
    run.run()
    for name, each in run.model.named_parameters():
        assert each.equal(before[name]) == (name.startswith("encoder") and "embed" not in name), name
