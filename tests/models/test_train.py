import shutil
import subprocess
import sys
import time

import psutil

from tulkki.languages import Direction, Pair
from tulkki.models.runs import Run, in_use
from tulkki.workspace import Workspace


def test_a_moved_workspace_without_its_cache_trains_nothing_again(trained, run_tulkki, tmp_path):
    moved = Workspace(shutil.copytree(trained[0].root, tmp_path / "moved", ignore=shutil.ignore_patterns("cache")))
    assert "Training" not in run_tulkki(moved, "train", "en-qaa").stderr
    assert len(moved.record(Pair("en", "qaa")).read(Run)) == 1


def test_a_worse_model_is_recorded_but_does_not_replace_a_better_one(trained, run_tulkki, tmp_path):
    copy = Workspace(shutil.copytree(trained[0].root, tmp_path / "copy"))
    assert "keeps its model" in run_tulkki(copy, "train", "en-qaa", "--updates", 2).stderr
    assert [run.updates for run in copy.record(Pair("en", "qaa")).read(Run)] == [350, 2]
    assert in_use(copy, Direction("en", "qaa"))["transformer"].updates == 350


def test_killed_training_leaves_no_trainer_and_resumes_from_its_last_checkpoint(workspace, tulkki, add_toy):
    add_toy(workspace, count=100)
    arguments = ["train", "en-qaa", "--minutes", "0.1"]
    with subprocess.Popen([sys.executable, "-m", "tulkki", "-C", workspace.root, *arguments]) as command:
        while not list(workspace.kept.root.glob(".work/*/scratch/checkpoint.pt")):
            assert command.poll() is None
            time.sleep(0.02)
        children = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    assert children
    assert all(left.status() == psutil.STATUS_ZOMBIE for left in psutil.wait_procs(children, timeout=10)[1])
    assert not list(workspace.kept.root.glob("model-*"))
    assert "Resuming en-qaa/transformer from update" in tulkki(*arguments).stderr
    (run,) = workspace.record(Pair("en", "qaa")).read(Run)
    assert run.updates > 1


def test_a_parent_with_no_model_is_trained_first_and_an_rnn_translates(workspace, tulkki, add_toy):
    add_toy(workspace, "qaa", 100)
    add_toy(workspace, "qab", 100, seed=1, vowels="eyäö")
    done = tulkki("train", "qab-en", "--recipe", "bahdanau-gru", "--parent", "qaa-en", "--updates", 3)
    assert "qaa-en/bahdanau-gru is trained first" in done.stderr
    assert "parent: qaa-en/bahdanau-gru" in (workspace.corpora / "en-qab.yaml").read_text()
    assert tulkki("translate", "qab-en", stdin="kelön.\n\nmevön.\n").stdout.count("\n") == 3


def test_a_model_that_was_trained_on_a_new_dev_set_gives_way_to_a_clean_one(trained, run_tulkki, tmp_path):
    copy = Workspace(shutil.copytree(trained[0].root, tmp_path / "copy"))
    lines = (copy.data / "qaa-train.tsv").read_text().splitlines(keepends=True)
    (copy.data / "qaa-dev.tsv").write_text("".join(lines[:30]))
    assert "sentences of the dev set" in run_tulkki(copy, "train", "en-qaa", "--updates", 2).stderr
    lost = in_use(copy, Direction("en", "qaa"))["transformer"]
    assert lost.updates == 2
    # Made again, it is another model, and must not inherit the scores of the lost one.
    shutil.rmtree(lost.folder(copy))
    run_tulkki(copy, "train", "en-qaa")
    assert in_use(copy, Direction("en", "qaa"))["transformer"].model != lost.model


def test_a_corpus_that_is_too_small_is_refused_and_no_system_is_listed(workspace, tulkki, add_toy):
    add_toy(workspace, count=12)
    assert "Training needs 20" in tulkki("train", "en-qaa", fails=True).stderr
    assert not workspace.pair_file(Pair("en", "qaa")).systems


def test_a_direction_against_the_pairs_order_translates_that_way(workspace, tulkki, add_toy):
    pairs = add_toy(workspace, count=1000)
    tulkki("train", "qaa-en", "--updates", 350)
    outputs = tulkki("translate", "qaa-en", stdin="".join(f"{made_up}\n" for _, made_up in pairs)).stdout.splitlines()
    assert sum(output == english for output, (english, _) in zip(outputs, pairs, strict=True)) > len(pairs) / 2
