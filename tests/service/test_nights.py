"""The night's rules, pins and `gc`. Training is replaced by a stand-in that makes a folder and records a run."""

import os
import re
import time
from types import SimpleNamespace

import polars as pl
import pytest

from tulkki.corpus.build import build
from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.runs import Run, in_use, request
from tulkki.plan import gc, jobs, pins, retraining, selection
from tulkki.plan.activity import Failure, failure_log
from tulkki.plan.status import status
from tulkki.plan.steps import Systems, When

DIRECTION = Direction("en", "qaa")


@pytest.fixture
def lab(workspace, toy, monkeypatch):
    """One toy pair. `trained` lists the trainings, and the next model scores `quality` on dev."""
    pair, scores = toy(workspace, "qaa"), {}
    lab = SimpleNamespace(trained=[], quality=50)

    def files(job):
        pl.DataFrame(schema={"language": pl.String, "key": pl.UInt64}).write_parquet(job.out / "seen.parquet")

    def train(workspace, system, corpora, parent, *_):
        lab.trained.append(system.name)
        folder = workspace.kept.ensure("model", 1, {"number": len(lab.trained)}, files)
        scores[folder.name] = lab.quality
        workspace.record(pair).append(selection.DevScore(model=folder.name, dev="", chrf=lab.quality))
        run = Run(
            **system.model_dump(include={"direction", "recipe", "parent", "seed"}),
            **dict.fromkeys(["train_pairs", "train_seconds", "tokens_per_second", "updates", "parameters"], 1),
            system=system.name,
            model=folder.name,
            corpus=corpora[system.direction].version,
            settings={},
            parent_model=parent and parent.name,
            command="",
            request=request(workspace, system),
            licences=[],
        )
        workspace.record(pair).append(run)
        return [run]

    def systems(**entries):
        with workspace.editing(pair) as document:
            document["systems"] = [{"name": name, "direction": "en-qaa"} | each for name, each in entries.items()]

    def night(turns=None):
        before = len(lab.trained)
        for system in retraining.waiting(workspace)[:turns]:
            jobs.retrain(workspace, system)
        return lab.trained[before:]

    def retrain(name):
        jobs.train(workspace, Systems(workspace).all[f"en-qaa/{name}"], When.CHANGED)
        return workspace.record(pair).read(Run)[-1].model

    monkeypatch.setattr("tulkki.models.train.train", train)
    monkeypatch.setattr("tulkki.leaderboard.scores.score_direction", lambda *_: None)
    monkeypatch.setattr(selection, "dev_score", lambda workspace, corpus, run: scores[run.model])
    lab.systems, lab.night, lab.retrain = systems, night, retrain
    lab.model = lambda name: in_use(workspace, DIRECTION)[name].model
    return lab


def test_parents_come_before_children_and_a_quiet_night_trains_nothing(lab):
    lab.systems(child={"parent": "en-qaa/parent"}, parent={}, other={})
    assert lab.night() == ["parent", "child", "other"]
    assert lab.night() == []
    lab.systems(child={"parent": "en-qaa/parent"}, parent={"seed": 2}, other={})
    assert lab.night() == ["parent", "child"]


def test_nights_that_are_too_short_reach_every_system_in_turn(lab):
    nights = []
    for seed in range(1, 6):
        lab.systems(a={"seed": seed}, child={"parent": "en-qaa/a"}, b={"seed": seed})
        nights.append(lab.night(turns=1))
    assert nights == [["a"], ["a", "child"], ["b"], ["a"], ["a", "child"]]


def test_a_spent_budget_skips_a_turn_but_not_a_retry(workspace, lab, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(workspace.root / "airflow"))
    monkeypatch.setenv("TULKKI_WORKSPACE", str(workspace.root))
    from airflow.sdk.exceptions import AirflowSkipException

    from tulkki.service import tasks

    lab.systems(a={}, b={})
    (workspace.root / "tulkki.yaml").write_text("format: 1\nnight_minutes: 30\n")
    first, second = tasks.choose({})
    tasks.train(**first)
    later = time.time() + 31 * 60
    monkeypatch.setattr(tasks, "time", SimpleNamespace(time=lambda: later))
    with pytest.raises(AirflowSkipException, match="budget is spent"):
        tasks.train(**second)
    assert lab.trained == ["a"]
    tasks.train(**second, attempt=2)
    assert lab.trained == ["a", "b"]


def test_a_worse_model_is_only_recorded_and_is_not_tried_again(lab):
    lab.systems(a={}, child={"parent": "en-qaa/a"})
    lab.night()
    good, lab.quality = lab.model("a"), 49
    lab.systems(a={"seed": 2}, child={"parent": "en-qaa/a"})
    assert (lab.night(), lab.night(), lab.model("a")) == (["a"], [], good)


def test_a_system_goes_back_to_an_earlier_model_and_stays_there_until_it_is_unpinned(workspace, lab, tulkki):
    lab.systems(a={})
    first, second = lab.retrain("a"), lab.retrain("a")
    assert lab.model("a") == second
    pins.pin(workspace, DIRECTION, "a", first)
    lab.quality = 90
    lab.retrain("a")
    lab.systems(a={"seed": 2})
    assert (lab.night(), lab.model("a")) == ([], first)
    assert "en-qaa/a: pinned" in tulkki("status").stdout
    assert [line for line in tulkki("models", "en-qaa").stdout.splitlines() if first in line and "pinned" in line]
    assert "tulkki models" in tulkki("pin", "en-qaa", "--model", "model-0", fails=True).stderr
    tulkki("unpin", "en-qaa")
    assert lab.night() == ["a"]
    assert lab.model("a") != first


def test_gc_drops_superseded_models_only_when_asked_and_never_the_one_in_use(workspace, lab):
    lab.systems(a={})
    models = [lab.retrain("a") for _ in range(4)]
    pins.pin(workspace, DIRECTION, "a", models[0])
    record = workspace.record(DIRECTION.pair).path.read_bytes()

    def left(keep):
        gc.collect(workspace, keep)
        return [model for model in models if (workspace.kept.root / model).is_dir()]

    assert [left(keep) for keep in (None, 1, 0)] == [models, [models[0], models[3]], [models[0]]]
    assert workspace.record(DIRECTION.pair).path.read_bytes() == record
    assert next(status(workspace)).startswith("en-qaa: current")
    with pytest.raises(UserError, match="has no files"):
        pins.pin(workspace, DIRECTION, "a", models[1])


def test_gc_leaves_what_a_running_job_may_use_and_recent_checkpoints(workspace, toy):
    corpus = build(workspace, toy(workspace, "qaa"))
    model, dataset = (
        store.ensure(step, 1, {}, lambda job: (job.out / "file").write_text("text"))
        for store, step in ((workspace.kept, "model"), (workspace.cache, "dataset"))
    )
    recent, old = (workspace.kept.root / ".work" / f"model-{digit * 16}" for digit in "12")
    for work in (recent, old):
        work.mkdir()
        work.with_suffix(".lock").touch()
    os.utime(old, (0, 0))

    with workspace.lock("train-en-qaa/a"):
        assert "Running: training en-qaa/a" in status(workspace)
        gc.collect(workspace)
    assert [each.exists() for each in (model, dataset, recent, old)] == [True, True, True, False]
    assert not list(workspace.cache.root.glob("cleaned-*"))

    assert gc.collect(workspace) == 8
    assert [each.exists() for each in (model, dataset, recent)] == [False, False, True]
    assert build(workspace, Pair("en", "qaa")) == corpus


def test_gc_keeps_the_report_of_a_version_that_is_held_back(workspace, toy):
    build(workspace, pair := toy(workspace, "qaa"))
    source = workspace.data / "qaa-train.tsv"
    source.write_text("".join(source.read_text().splitlines(keepends=True)[:100]))
    build(workspace, pair)
    gc.collect(workspace)
    report = re.search(r"See (\S+), and", next(status(workspace)))[1]
    assert (workspace.root / report).is_file()


def test_status_tells_a_missing_download_from_a_change_and_a_mended_failure_from_a_standing_one(workspace, lab):
    lab.systems(a={})
    for job in ("train_pair en-qaa/a", "publish_leaderboard publish"):
        failure_log(workspace).append(Failure(job=job, cause="The disk is full."))
    lab.night()
    with workspace.editing(DIRECTION.pair) as document:
        document["sources"].append({"url": "http://127.0.0.1/news.tsv"})
    corpus, _, mended, standing = status(workspace)
    assert "has yet to download news.tsv" in corpus
    assert ("new result since" in mended, "new result since" in standing) == (True, False)


def test_gc_drops_a_download_once_no_yaml_names_it(workspace):
    from tulkki.corpus import fetch

    url, yaml = "http://127.0.0.1/news.tsv", workspace.corpora / "en-fi.yaml"
    copy = fetch.place(workspace, f"{url} None", "news.tsv")
    with workspace.lock(f"download-{copy.parent.name}"):
        copy.parent.mkdir(parents=True)
        copy.touch()
    for path in (copy, copy.parent):
        os.utime(path, (0, 0))
    for text, stays in [(f"sources: [{{url: '{url}'}}]", True), ("sourcse: []", True), ("sources: []", False)]:
        yaml.write_text(text)
        gc.collect(workspace)
        assert copy.exists() == stays


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("schedule: at two", "line 2: 'at two' is not a schedule"),
        ("timezone: Finland/Oulu", "is not a time zone"),
        ("notify: [{notifier: subprocess.Popen}]", "should match pattern"),
    ],
)
def test_a_bad_setting_of_the_service_is_named(workspace, tulkki, setting, message):
    (workspace.root / "tulkki.yaml").write_text(f"format: 1\n{setting}\n")
    assert message in tulkki("status", fails=True).stderr
