import shutil
import signal
import subprocess
import sys

import pytest

from tulkki.corpus import versions
from tulkki.corpus.build import latest
from tulkki.corpus.versions import Corpus
from tulkki.errors import UserError

# The real command, which sends itself SIGKILL just before it calls a function for the nth time.
KILLED = """
import os, pkgutil, signal, sys
from tulkki.cli import main
owner, name, calls = pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1), [int(sys.argv.pop(1))]
original = getattr(owner, name)
def fatal(*arguments):
    calls[0] -= 1
    return original(*arguments) if calls[0] else os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, name, fatal)
main()
"""


def test_a_rebuild_with_nothing_new_does_nothing(workspace, desk, invented):
    pair = desk().give(invented(60), carve=True).build()
    shutil.rmtree(workspace.cache.root)
    command = [sys.executable, "-X", "importtime", "-m", "tulkki", "-C", workspace.root, "build"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "up to date" in done.stdout
    assert "polars" not in done.stderr
    assert workspace.record(pair.pair).read(Corpus) == [pair.corpus]


def test_staleness_names_what_changed(workspace, desk, invented):
    pair = desk().give(invented(30))
    assert versions.staleness(workspace, pair.pair) == "never built"
    assert versions.staleness(workspace, pair.build().pair) is None
    assert versions.staleness(workspace, pair.give(invented(31)).pair) == "text-fi.en + text-fi.fi changed"


@pytest.mark.parametrize(
    "moment",
    [
        ("tulkki.corpus.clean", "judge", "1"),
        ("tulkki.store", "_flush", "4"),
        ("tulkki.corpus.heldout", "write_carved", "2"),
        ("tulkki.corpus.report", "write", "1"),
        ("tulkki.record:Record", "append", "1"),
    ],
    ids=lambda moment: moment[1],
)
def test_a_killed_build_leaves_nothing_half_written_and_resumes(workspace, desk, invented, tmp_path, moment):
    pair, twin = desk().give(invented(300), carve=True), desk()
    twin.workspace = type(workspace)(shutil.copytree(workspace.root, tmp_path / "twin"))
    killed = subprocess.run([sys.executable, "-c", KILLED, *moment, "-C", workspace.root, "build"], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    assert versions.current(workspace, pair.pair) is None
    assert all((folder / "report.html").exists() for folder in workspace.kept.root.glob("corpus-*"))
    assert pair.build().corpus.version == twin.build().corpus.version
    assert all(pair.rows(part) == twin.rows(part) for part in ("train", "dev", "tests/carved", "rejected"))
    assert sorted(path.name for path in workspace.corpora.iterdir()) == [
        "en-fi.dev.tsv",
        "en-fi.test.tsv",
        "en-fi.yaml",
    ]


def test_a_corpus_that_shrinks_sharply_waits_to_be_accepted(workspace, desk, invented, tulkki):
    pair = desk().give(invented(150)).build()
    good = pair.corpus
    pair.give(invented(50))
    assert "shrink from 150 to 50 pairs" in tulkki("build", fails=True).stderr
    with pytest.raises(UserError, match="tulkki build en-fi --accept"):
        pair.build(refresh=True)
    assert pair.build().corpus == latest(workspace, pair.pair) == good
    assert versions.staleness(workspace, pair.pair).startswith("held back")
    tulkki("build", "en-fi", "--accept")
    assert versions.current(workspace, pair.pair).train_pairs == 50
    assert versions.staleness(workspace, pair.pair) is None


def test_mending_the_source_ends_the_hold(workspace, desk, invented):
    pair = desk().give(invented(150)).build()
    assert pair.give(invented(50)).build().corpus.train_pairs == 150
    assert versions.staleness(workspace, pair.give(invented(150)).pair) is None
    assert pair.give(invented(140)).build().corpus.train_pairs == 140


def test_a_source_has_a_weight_a_limit_and_a_licence(desk, invented):
    pair = desk().give(invented(150)).build()
    pair.give(invented(150), "weight: 2.5, max_pairs: 40, licence: CC-BY-4.0").build()
    assert [weight for *_, weight in pair.rows("train", "weight")] == [2.5] * 40
    assert set(pair.reasons.values()) == {"max_pairs"}
    assert pair.corpus.licences == ["CC-BY-4.0"]
    assert "CC-BY-4.0" in (pair.folder / "report.html").read_text()


def test_one_broken_pair_stops_no_other(desk, invented, tulkki):
    desk("en-de").settle("sources: [{path: absent.tsv}]")
    desk().give(invented(30))
    done = tulkki("build", fails=True)
    assert "absent.tsv is missing" in done.stderr
    assert "kept 30 of 30" in done.stdout
