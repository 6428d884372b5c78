import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tulkki.models import recipes
from tulkki_fairseq import hardware, weights
from tulkki_fairseq.decode import Search
from tulkki_fairseq.packing import CPU_STEPS, EOS, GPU_STEPS

SHIPPED = {name: recipes.recipe(None, name).model for name in recipes.files(None)}
DESIGNS = {name: model for name, model in SHIPPED.items() if model["arch"] != "packed_transformer"} | {
    "transformer": SHIPPED["transformer"],
    "luong-monotonic": SHIPPED["luong-local"] | {"attention": "monotonic", "window": 2, "input_feeding": False},
}
RECURRENT = [name for name, model in DESIGNS.items() if model["arch"] == "attention_rnn"]
BLIND = ["seq2seq", "rnn-encdec"]  # they have no attention
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU here")


@pytest.fixture(scope="module")
def swapping(tmp_path_factory):
    """The task: copy two to six of twelve letters, with the first two swapped."""
    folder, random = tmp_path_factory.mktemp("swapping"), np.random.default_rng(0)
    (folder / "pieces.json").write_text(json.dumps(["<s>", "<pad>", "</s>", "<unk>", *"abcdefghijkl"]))
    for split, count in (("train", 2000), ("dev", 100)):
        sources = [[*random.integers(4, 16, random.integers(2, 7)), EOS] for _ in range(count)]
        targets = [[second, first, *rest] for first, second, *rest in sources]
        sides = {"source": np.concatenate(sources), "target": np.concatenate(targets)}
        lengths = {f"{side}_lengths": [*map(len, sources)] for side in sides}
        np.savez(folder / f"{split}.npz", **sides, **lengths, weights=np.ones(count))
    return folder


@pytest.fixture(scope="module")
def learned(job, training, swapping):
    """A design's finished run."""
    runs = {}

    def get(name):
        if name not in runs:
            runs[name] = training(job(**DESIGNS[name], updates=150, data=swapping, dropout=0, cpu=True), precision())
            runs[name].run()
        return runs[name]

    return get


def precision():
    return "float32" if torch.cuda.is_available() else hardware.precision()


def search(*runs, **request):
    """Eight dev sentences of several lengths, and what the runs make of them together."""
    pieces, source = runs[0].trainer.task.dictionary, runs[0].dev.source
    sources = [[pieces[token] for token in source.padded(np.array([row]))[0, :-1].tolist()] for row in range(8)]
    defaults = {"longest": 30, "beam": 3, "best": 3, "attention": True, "unknown": False}
    return sources, Search([Path(run.job["out"]) for run in runs])(sources, **defaults | request)


@torch.no_grad()
def whole_pass(run, source, output):
    """The probability of each piece of the output and of its EOS."""
    source, output = ([*map(run.trainer.task.dictionary.index, each), EOS] for each in (source, output))
    inputs, places = run.model.arrange(np.array([source]), np.array([[EOS, *output[:-1]]]), CPU_STEPS)
    logits = run.model.eval()(**inputs)[places] @ run.model.embedding.weight.T
    return logits.softmax(-1)[range(len(output)), output]


@pytest.mark.parametrize("name", DESIGNS)
def test_each_design_learns_a_small_task(learned, name):
    # A model that ignores the source gets about 0.2.
    assert learned(name).progress.curve[-1]["dev_accuracy"] > (0.6 if name in BLIND else 0.8)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_search_step_by_step_gives_the_scores_of_a_whole_pass(learned, name):
    for source, hypotheses in zip(*search(learned(name)), strict=True):
        assert len(hypotheses) == 3
        for pieces, score, attention in hypotheses:
            assert score == pytest.approx(whole_pass(learned(name), source, pieces).log().sum().item(), abs=2e-3)
            assert np.shape(attention) == ((0,) if name in BLIND else (len(pieces), len(source) + 1))


@pytest.mark.parametrize("name", DESIGNS)
def test_padding_changes_nothing_and_every_weight_gets_a_gradient(learned, name):
    run = learned(name)

    def gradients(steps, *batches):
        samples = (run.pairs.sample(rows, run.model, steps) for rows in batches)
        loss = sum(run.trainer.criterion(run.model.train(), sample)[0] for sample in samples)
        return torch.autograd.grad(loss, list(run.model.parameters()))

    padded, alone = gradients(GPU_STEPS, np.arange(4)), gradients(CPU_STEPS, *np.arange(4)[:, None])
    torch.testing.assert_close(padded, alone, rtol=1e-3, atol=1e-3)


class NoValuesInPython(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags), operation
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("name", [*RECURRENT, "transformer"])
def test_a_pass_and_its_loss_read_no_values_so_that_they_can_be_recorded(learned, name):
    run = learned(name)
    sample = run.sample(run.pairs, np.arange(4), copies=2)
    with NoValuesInPython():
        run.trainer.criterion(run.model.train(), sample)[0].backward()


@needs_a_gpu
@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("half", [False, True])
def test_each_design_learns_on_the_gpu(job, training, swapping, name, half):
    run = training(
        job(**DESIGNS[name], updates=300, data=swapping, dropout=0), "float16" if half else hardware.precision()
    )
    run.run()
    assert bool(run.trainer.task.replay and run.trainer.task.replay.graphs) == run.model.replayable
    assert run.progress.curve[-1]["dev_accuracy"] > (0.6 if name in BLIND else 0.8)


@pytest.mark.parametrize("name", ["transformer", "coverage", "convs2s"])
def test_an_ensemble_of_a_model_with_itself_is_that_model(learned, name):
    alone, twice = (search(*[learned(name)] * copies)[1] for copies in (1, 2))
    for one, other in zip(sum(alone, []), sum(twice, []), strict=True):  # noqa: RUF017
        assert one.pieces == other.pieces
        assert one.log_probability == pytest.approx(other.log_probability, abs=1e-4)
        np.testing.assert_allclose(one.attention, other.attention, atol=1e-5)


def test_an_ensemble_of_architectures_takes_the_mean_of_their_probabilities(learned):
    runs = [learned(name) for name in ("seq2seq", "transformer", "gnmt", "convs2s")]
    for source, [(pieces, score, attention)] in zip(*search(*runs, best=1), strict=True):
        mean = sum(whole_pass(run, source, pieces) for run in runs) / len(runs)
        assert score == pytest.approx(mean.log().sum().item(), abs=2e-3)
        np.testing.assert_allclose(np.sum(attention, axis=1), 1, atol=1e-5)


def test_unknown_is_output_only_where_it_is_allowed(learned):
    decode = Search([Path(learned("gru-1").job["out"])])
    request = {"sources": [["no such piece"]], "longest": 9, "beam": 2, "best": 1, "attention": False}
    [[usual]] = decode(**request, unknown=False)
    table = decode.models[0].embedding.weight.data
    table[decode.pieces.unk()] = 2 * table[decode.pieces.index(usual.pieces[0])]
    assert ["<unk>" in decode(**request, unknown=each)[0][0].pieces for each in (False, True)] == [False, True]


def test_the_weights_of_the_first_release_load_under_their_new_names(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/format-1.tar.xz", tmp_path, filter="data")
    model, _ = weights.restore(folder := tmp_path / "exported-gru")
    with np.load(folder / "weights.npz") as stored:
        assert len(stored.files) == len(list(model.parameters()))
        assert np.array_equal(model.encoder.backwards[0].weight_hh_l0.data, stored["encoder.gru.weight_hh_l0_reverse"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cell": "elman"}, "one of gru, lstm"),
        ({"attention": "psychic"}, "one of global, monotonic"),
        ({"score": "dot"}, "Use score: general"),
        ({"input_feeding": True}, "needs decoder: luong"),
        ({"context_gate": True, "cell": "lstm"}, "cell: gru"),
        ({"decoder_layers": 0}, "1 or more"),
    ],
)
def test_settings_that_make_no_model_are_refused_with_the_mend(job, training, settings, message):
    with pytest.raises(ValueError, match=message):
        training(job("attention_rnn", **settings))
