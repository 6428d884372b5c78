import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tulkki.errors import UserError
from tulkki.languages import Direction
from tulkki.models import recipes
from tulkki.models.runs import in_use
from tulkki.models.vocabulary import Vocabulary, cut, learn
from tulkki.plan import jobs, retraining
from tulkki.plan.steps import Systems, When
from tulkki.plan.study import export_study
from tulkki.settings.systems import System


def own(workspace, **files):
    (workspace.root / "recipes").mkdir(exist_ok=True)
    for name, text in files.items():
        (workspace.root / "recipes" / f"{name}.yaml").write_text(text)


def test_every_recipe_is_listed_and_has_settings_for_every_size(workspace, tulkki):
    own(workspace, mine="extends: transformer\n")
    lines = tulkki("recipes").stdout.splitlines()
    assert lines[-1] == "mine"
    names = [line.split()[0] for line in lines]
    assert {"transformer", "luong-local", "convs2s", "byte-transformer", "mine"} <= set(names)
    for name in names:
        small, large = (recipes.recipe(workspace, name).choose(pairs) for pairs in (20, 2_000_000))
        assert small.vocabulary < large.vocabulary
        assert small.updates < large.updates


def test_a_system_can_have_the_published_size_and_another_optimiser(workspace):
    system = System(name="a", direction="en-fi", recipe="transformer-base", size="published", optimiser="adadelta")
    choice = recipes.of(workspace, system).choose(3000)
    assert (choice.fairseq["width"], choice.fairseq["encoder_layers"], choice.fairseq["lr"]) == (512, 6, 1)
    assert "matrix_lr" not in choice.fairseq


def test_a_users_table_of_sizes_needs_no_column_that_it_does_not_use(workspace):
    sizes = "{columns: [pairs, vocabulary, updates, max_tokens, lr], rows: [[0, 500, 100, 256, 0.003]]}"
    shape = "{width: 32, feed_forward: 64, encoder_layers: 1, decoder_layers: 1}"
    own(workspace, mine=f"extends: char-transformer\nsizes: {sizes}\nfairseq: {shape}\n")
    assert "r_drop" not in recipes.recipe(workspace, "mine").choose(50_000).fairseq


def test_a_bake_off_takes_a_new_model_that_train_would_pass_over(copy, train):
    before = in_use(copy, Direction("en", "qaa"))["transformer"]
    assert train(copy, "en-qaa", updates=2) == before
    jobs.train(copy, Systems(copy).all["en-qaa/transformer"], When.AFRESH)
    assert in_use(copy, Direction("en", "qaa"))["transformer"].updates == 2


def test_a_users_recipe_reaches_fairseq_and_an_edit_makes_its_system_due(copy, train, tmp_path):
    own(copy, mine="extends: transformer\nfairseq: {--width: 32, lr-scheduler: inverse_sqrt, warmup_updates: 2}\n")
    run = train(copy, "en-qaa", recipe="mine", updates=3)
    assert np.load(run.folder(copy) / "weights.npz")["embedding.weight"].shape[1] == 32
    assert not retraining.waiting(copy)
    own(copy, mine="extends: transformer\nfairseq: {no_such_option: 1}\n")
    assert retraining.due(Systems(copy), Systems(copy).all["en-qaa/mine"]) == "its settings changed"
    export_study(copy, tmp_path / "study")
    assert {row["system"] for row in json.loads((tmp_path / "study/results.json").read_bytes())} == {
        "transformer",
        "copy",
    }
    with pytest.raises(UserError, match=r"--no-such-option is no option.*has: width, feed_forward"):
        train(copy, "en-qaa", "mine")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "extends: b", "b": "extends: a"}, "extends itself"),
        ({"a": "fairseq: {dropout: 0.1}"}, "extends: transformer"),
        ({"a": "extends: transfomer"}, "Did you mean transformer"),
        ({"a": "extends: transformer\nfairseq: {max-epoch: 3}"}, "line 2.*`minutes` or `updates`"),
        ({"a": "extends: transformer\nsizes: {columns: [pairs, vocabulary, updates], rows: [[1]]}"}, "3 numbers"),
        ({"a": "extends: gnmt\nfairseq: {vocabulary: 8k}"}, "whole number"),
        ({"a": "extends: gnmt\nscale: {optimizer: 2}"}, "scales optimizer"),
        ({"a": "extends: gnmt\nscale: {width: .inf}"}, "line 2"),
        ({"a": "extends: gnmt\nshape: [depth]"}, "depth no value"),
        ({"a": "extends: gnmt", "pivot": "beam: 1"}, "kind of system"),
        ({"a": "extends: gnmt", "gnmt": "beam: 1"}, "name of another recipe"),
    ],
)
def test_a_faulty_recipe_is_refused(workspace, files, message):
    own(workspace, **files)
    with pytest.raises(UserError, match=message):
        recipes.recipe(workspace, "a")


@pytest.fixture(scope="module", params=["bpe", "unigram", "word", "char", "byte"])
def vocabulary(request, toy_pairs):
    model = learn([side for pair in toy_pairs(100) for side in pair] + ['"Hi, কলা!"'] * 2, 400, request.param)
    return Vocabulary(model, model)


@given(st.lists(st.text('ab,."<>কাé🦉1', min_size=1, max_size=6), min_size=1, max_size=6).map(" ".join))
def test_any_text_survives_being_cut_into_any_units(vocabulary, text):
    assert vocabulary.join(cut(vocabulary.source, [text])[0]) == text


def test_units_are_what_they_say():
    pieces = {units: cut(learn(["käsi, käsi"] * 9, 300, units), ["käsi,"])[0] for units in ("word", "char", "byte")}
    assert pieces["word"] == ["▁käsi", ","]
    assert pieces["char"] == list("▁käsi,")
    assert len(pieces["byte"]) == len(" käsi,".encode())


def test_a_word_model_with_skipgram_vectors_copies_a_new_name_and_looks_up_a_rare_one(
    workspace, add_toy, train, share_right
):
    pairs = add_toy(workspace, count=1000)
    path = workspace.data / "qaa-train.tsv"
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    names = [f"X{np.base_repr(number + 36**3, 36).lower()}" for number in range(len(rows))]
    named = [
        [a.replace(".", f" {x}."), b.replace(".", f" {x}n.")] for (a, b), x in zip(rows[:300], names, strict=False)
    ]
    path.write_text("".join("\t".join(row) + "\n" for row in named + rows[300:]))
    run = train(workspace, "en-qaa", units="word", embeddings="skipgram", updates=350)
    assert run.system == "transformer-word-skipgram"
    assert np.load(next(workspace.cache.root.glob("vectors-*/vectors.npy"))).any()
    for source, target in (("Zorro", "Zorro"), (names[0], f"{names[0]}n")):
        named = [(a.replace(".", f" {source}."), b.replace(".", f" {target}.")) for a, b in pairs]
        assert share_right(workspace, run, named) > 0.5


def test_a_bake_off_gives_each_recipe_and_seed_the_same_budget_and_outlives_a_failure(copy, run_tulkki):
    own(copy, tiny="extends: byte-transformer\nfairseq: {width: 16}", broken="extends: tiny\nfairseq: {arch: lstm}")
    done = run_tulkki(copy, "bake-off", "en-qaa", "broken", "tiny", "--seeds=2", "--updates=2", fails=True)
    assert "broken-2updates failed" in done.stderr
    rows = json.loads(run_tulkki(copy, "leaderboard", "--json").stdout)
    assert {"tiny-2updates", "tiny-2updates-seed2", "transformer"} <= {row["system"] for row in rows}
    assert {each.updates for each in Systems(copy).of(Direction("en", "qaa").pair).values()} == {2, 350}
