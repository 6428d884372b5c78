import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from tulkki_fairseq import hardware
from tulkki_fairseq.batches import Pairs, Side
from tulkki_fairseq.layers import Dropout
from tulkki_fairseq.packing import CPU_STEPS, EOS, GPU_STEPS, Layout, pack


def loss_and_gradients(run, batches):
    run.model.zero_grad()
    losses = [run.trainer.criterion(run.model, run.sample(run.pairs, rows))[0] for rows in batches]
    sum(losses).backward()
    return sum(losses).item(), {name: each.grad.clone() for name, each in run.model.named_parameters()}


@pytest.mark.parametrize("arch", ["packed_transformer", "attention_rnn"])
def test_a_batch_gives_the_loss_and_gradients_of_its_sentences_one_by_one(job, training, arch):
    run, rows = training(job(arch, dropout=0, cpu=True)), np.arange(24)
    together, alone = loss_and_gradients(run, [rows]), loss_and_gradients(run, np.split(rows, 24))
    assert together[0] == pytest.approx(alone[0], rel=1e-5)
    torch.testing.assert_close(together[1], alone[1], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("arch", ["packed_transformer", "attention_rnn"])
def test_the_padding_that_a_gpu_gets_changes_nothing(job, training, arch):
    run, rows = training(job(arch, dropout=0, cpu=True)), np.arange(24)
    tight, run.steps = loss_and_gradients(run, [rows]), GPU_STEPS
    torch.testing.assert_close(loss_and_gradients(run, [rows]), tight, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("copies", [1, 2])
def test_the_fused_loss_is_label_smoothed_cross_entropy_with_r_drop(job, training, copies):
    run = training(job(dropout=0.3, r_drop=2, cpu=True))
    sample, parameters = run.sample(run.pairs, np.arange(150), copies), list(run.model.parameters())
    torch.manual_seed(0)
    fused, _ = run.trainer.criterion(run.model, sample)
    torch.manual_seed(0)
    target, places = sample["target"][: sample["ntokens"]].repeat(copies), sample["places"][:, : sample["ntokens"]]
    logits = run.model(**sample["net_input"])[places] @ run.model.embedding.weight.T
    plain = functional.cross_entropy(logits.flatten(0, 1), target, label_smoothing=0.1, reduction="sum")
    plain += 2 * functional.kl_div(logits.log_softmax(-1), logits.flip(0).softmax(-1).detach(), reduction="sum")
    surprise = functional.cross_entropy(logits.flatten(0, 1), target, reduction="sum")
    assert fused.item() == pytest.approx(surprise.item() / copies, rel=1e-5)
    gradients = (torch.autograd.grad(loss, parameters) for loss in (fused, plain / copies))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-2)


@given(st.lists(st.tuples(st.integers(1, 70), st.integers(1, 70)), min_size=1, max_size=40))
def test_packing_keeps_every_token_and_no_sentence_sees_another(lengths):
    sides = [Side(np.arange(4, 4 + sum(each)), np.array(each)) for each in zip(*lengths, strict=True)]
    inputs, _ = pack(*(side.padded(np.arange(len(lengths))) for side in sides), CPU_STEPS, heads=2)
    source, target = (Layout(**each) for each in inputs.values())
    for layout, side in zip((source, target), sides, strict=True):
        x = layout.tokens[:, None].float().repeat(1, 4)
        assert layout.to_flat(layout.to_rows(x))[: len(side.ids), 0].tolist() == side.ids.tolist()
    visible = (target.mask(source, torch.float32)[::2] == 0) & (target.sentences >= 0)[:, :, None]
    assert int(visible.sum()) == sum(first * second for first, second in lengths)


def test_an_epoch_shows_each_pair_as_often_as_its_weight():
    side = Side(np.full(300, EOS), np.full(100, 3))
    stream = Pairs(side, side, np.array([1.0] * 50 + [3.0] * 50)).stream(60, seed=1, similar_lengths=False)
    assert np.bincount(np.concatenate([next(stream) for _ in range(10)])).tolist() == [1] * 50 + [3] * 50


def test_dropout_drops_its_share_keeps_the_mean_and_varies():
    torch.manual_seed(0)
    first, second = (Dropout(0.3)(torch.ones(200, 256)) for _ in range(2))
    assert (first == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.02)
    assert not first.equal(second)


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN")
@pytest.mark.parametrize("shape", [(64, 48, 32), (3, 48, 32), (0, 16, 16)])
def test_the_tuned_float32_product_is_right_in_every_layout(shape):
    hardware.tune_float32()
    rows, inner, columns = shape
    lefts = torch.randn(rows, inner), torch.randn(inner, rows).T, torch.randn(rows, 2 * inner)[:, ::2]
    rights = torch.randn(inner, columns), torch.randn(columns, inner).T, torch.randn(inner, 2 * columns)[:, ::2]
    for left in lefts:
        for right in rights:
            # Only some processors get the tuned product for `@`.
            for found in (left @ right, hardware._product(left, right)):
                np.testing.assert_allclose(found, left.numpy() @ right.numpy(), atol=1e-4)


def test_dropout_starts_at_nothing_and_reaches_its_rate():
    dropout, rates = Dropout(0.2), []
    for epochs in (0.5, 4, 8, 100):
        dropout.ramp(epochs)
        rates.append(dropout.p)
    assert rates == [0, 0.1, 0.2, 0.2]
