"""A workspace on a small file system of its own, which really fills."""

import os
import subprocess
from contextlib import contextmanager, suppress

import pytest

from tulkki.corpus.versions import Corpus
from tulkki.models.runs import Run
from tulkki.workspace import Workspace

pytestmark = pytest.mark.service


@pytest.fixture
def workspace(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root on Linux")
    try:
        yield Workspace.create(disk / "workspace")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def full(workspace, room=0):
    filler = workspace.root.parent / "filler"
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        while file.write(bytes(1 << 20)):
            pass
    os.truncate(filler, filler.stat().st_size - room)
    yield
    filler.unlink()


def test_a_full_disk_during_a_build_leaves_the_last_version_serving(workspace, toy, toy_text, tulkki):
    pair = toy(workspace, "qaa")
    tulkki("build")
    before = tulkki("show", "en-qaa", "train").stdout
    with (workspace.data / "qaa-train.tsv").open("a") as file:
        file.write(toy_text("qaa", 3000))
    for room in (0, 16_000, 64_000):
        with full(workspace, room):
            tulkki("build", fails=True)
            assert tulkki("show", "en-qaa", "train").stdout == before
    tulkki("build")
    first, second = workspace.record(pair).read(Corpus)
    assert second.train_pairs > first.train_pairs


def test_a_full_disk_during_a_checkpoint_leaves_the_one_before_it(workspace, toy, tools, tulkki, tmp_path):
    pair, log = toy(workspace, "qaa"), tmp_path / "train.log"
    arguments = ("train", "en-qaa", "--minutes", 0.3)
    with tools.background(tools.command(workspace, *arguments), log) as command:
        [trainer] = tools.until(lambda: tools.checkpoints(workspace) and tools.trainers(workspace), "a checkpoint")
        trainer.suspend()
        with full(workspace, room=100_000):
            trainer.resume()
            assert command.wait(600) == 1
    assert "Traceback" not in log.read_text()
    assert "Resuming en-qaa/transformer from update" in tulkki(*arguments).stderr
    assert len(workspace.record(pair).read(Run)) == 1
