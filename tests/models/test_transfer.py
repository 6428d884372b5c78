import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tulkki.corpus.build import build
from tulkki.languages import Direction, Pair
from tulkki.models import dataset
from tulkki.models.text import Text, training_text
from tulkki.models.vocabulary import Vocabulary, learn, lower_first, numbers
from tulkki.plan.selection import chosen

BENGALI = {"letters": "কমনপসতভল", "vowels": "াোুি"}


@pytest.fixture(scope="module")
def parent(trained):
    return chosen(trained[0], Direction("en", "qaa"), None).folder(trained[0])


@pytest.fixture(scope="module")
def child(parent, toy_pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("child")
    table = pl.DataFrame(toy_pairs(300, **BENGALI), schema=["en", "qab"], orient="row").with_columns(
        weight=1.0, tags=pl.lit("")
    )
    dataset.write(folder, [Text(Direction("en", "qab"), table[20:], table[:20])], 1000, parent)
    return folder


def starts(child, parent):
    """For each of the child's pieces, the parent's piece with the largest share in it."""
    ours, theirs, mapping = (
        Vocabulary.load(child).pieces,
        Vocabulary.load(parent).pieces,
        np.load(child / "mapping.npz"),
    )
    order = np.argsort(mapping["share"])
    return {ours[c]: theirs[p] for c, p in zip(mapping["child"][order], mapping["parent"][order], strict=True)}


def test_a_child_in_a_new_script_has_no_unknown_tokens(child):
    ids = np.load(child / "train.npz")["target"]
    pieces = Vocabulary.load(child).pieces
    assert not [pieces[each] for each in set(ids) if pieces[each] == "<unk>" or pieces[each].startswith("<0x")]


def test_embeddings_are_mapped_by_piece_and_new_ones_by_meaning(child, parent, toy_pairs):
    start = starts(child, parent)
    assert all(start[piece] == piece for piece in Vocabulary.load(parent).pieces if piece in start)
    (_, theirs), (_, ours) = toy_pairs(1)[0], toy_pairs(1, **BENGALI)[0]
    assert [start[f"▁{word}"] for word in ours[:-1].split()[1:]] == [f"▁{word}" for word in theirs[:-1].split()[1:]]


def test_the_vocabulary_shrinks_to_fit_and_keeps_joiners_and_fractions(toy_pairs):
    model = learn([side for pair in toy_pairs(300) for side in pair], 8000)
    assert len(model) < 8000
    assert model.decode(model.encode("র\u200d্যাব 1½ 10³")) == "র\u200d্যাব 1½ 10³"


def test_an_exported_model_is_a_parent_elsewhere_and_its_child_learns_at_once(
    trained, run_tulkki, workspace, tulkki, add_toy, tmp_path
):
    run_tulkki(trained[0], "export", "model", "en-qaa", tmp_path / "exported")
    add_toy(workspace, "qab", 200, seed=1, **BENGALI)
    tulkki("train", "en-qab", "--parent", tmp_path / "exported", "--updates", 30, "--name", "child")
    shutil.rmtree(tmp_path / "exported")
    assert "child: current" in tulkki("status").stdout
    rows = {row["system"]: row for row in json.loads(tulkki("leaderboard", "--json").stdout)}
    assert rows["child"]["bleu"] > 50


def test_a_missing_parent_is_an_error(workspace, tulkki, add_toy, parent, tmp_path):
    add_toy(workspace)
    copy = shutil.copytree(parent, tmp_path / "parent")
    (copy / "weights.npz").unlink()
    assert "weights.npz" in tulkki("train", "en-qaa", "--parent", copy, fails=True).stderr


def test_a_parent_cannot_run_code(workspace, tulkki, add_toy, parent, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    add_toy(workspace, count=100)
    copy = shutil.copytree(parent, tmp_path / "parent")
    (copy / "weights.npz").write_bytes(pickle.dumps(Touch()))
    tulkki("train", "en-qaa", "--parent", copy, "--updates", 1, fails=True)
    assert not (tmp_path / "touched").exists()


def test_a_parent_is_kept_clear_of_its_childs_held_out_sentences(workspace, add_toy):
    add_toy(workspace, "qaa", 100)
    add_toy(workspace, "qab", 100, seed=1, **BENGALI)
    held = (workspace.data / "qaa-train.tsv").read_text().split("\t")[0]
    with (workspace.data / "qab-test.tsv").open("a") as file:
        file.write(f"{held.upper()}\tকলা\n")
    corpus, _ = (build(workspace, Pair("en", code)) for code in ("qaa", "qab"))
    for protect, kept in (([], True), ([Pair("en", "qab")], False)):
        assert (held in training_text(workspace, corpus, Direction("en", "qaa"), protect).train["en"]) == kept


def test_sampled_cuts_are_the_same_in_another_process(toy_pairs):
    texts = [second for _, second in toy_pairs(100)]
    script = (
        "import sys; from tulkki.models.vocabulary import learn, numbers; texts = sys.argv[1:]; "
        "print(numbers(learn(texts, 400, 'unigram'), texts, sampled=True))"
    )
    printed = subprocess.run([sys.executable, "-c", script, *texts], capture_output=True, text=True, check=True).stdout
    model = learn(texts, 400, "unigram")
    assert json.loads(printed) == numbers(model, texts, sampled=True) != numbers(model, texts)


def test_a_new_source_language_is_cut_in_many_ways_and_read_without_its_first_capital(parent, toy_pairs, tmp_path):
    table = pl.DataFrame(toy_pairs(300, vowels="eyäö"), schema=["en", "qab"], orient="row")
    table = table.with_columns(weight=1.0, tags=pl.lit(""))
    dataset.write(tmp_path, [Text(Direction("qab", "en"), table[20:], table[:20])], 1000, parent)
    train, vocabulary = np.load(tmp_path / "train.npz"), Vocabulary.load(tmp_path)
    ways = np.split(np.array(vocabulary.pieces)[train["source"]], train["source_lengths"].cumsum()[:-1])[::280]
    assert train["weights"].sum() == pytest.approx(280)
    assert len({tuple(way) for way in ways}) > 1
    assert {vocabulary.source.decode(way[:-1].tolist()) for way in ways} == {table["qab"][20].lower()}
    assert [lower_first(each) for each in ("EU:n asia", "İyi", "Tom on")] == ["EU:n asia", "iyi", "tom on"]
