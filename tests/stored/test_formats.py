"""format-1.tar.xz is a workspace and an exported model as release 0.1.0 wrote them. It is never made again."""

import json
import shutil
from pathlib import Path

import pytest

from tulkki.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path, filter="data")
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def expected(workspace):
    return json.loads((workspace.root.parent / "expected.json").read_bytes())


def test_corpora_and_scores_are_as_they_were(tulkki, expected):
    assert tulkki("show", "en-qab", "train").stdout == expected["train"]
    rows = json.loads(tulkki("leaderboard", "--json").stdout)
    for row, then in zip(rows, expected["leaderboard"], strict=True):
        assert then.items() <= row.items()


def test_models_translate_as_they_did(tulkki, expected):
    for system, then in expected["translations"].items():
        direction, name = system.split("/")
        now = tulkki("translate", direction, "--system", name, stdin=expected["input"]).stdout
        # Another processor rounds otherwise, which can turn a close choice.
        assert sum(a == b for a, b in zip(now.splitlines(), then.splitlines(), strict=True)) >= 8, system


def test_an_upgrade_makes_no_system_due_and_the_site_is_written_again(tulkki, workspace):
    tulkki("build")
    status = tulkki("status").stdout
    assert "due" not in status
    assert "en-qaa/transformer: pinned" in status
    tulkki("publish")
    assert "en-qab" in (workspace.site / "index.html").read_text()


def test_stored_and_exported_models_can_be_parents(tulkki, workspace):
    tulkki("train", "en-qab", "--name=a", "--updates=2", "--parent=en-qaa/transformer")
    tulkki("train", "en-qab", "--name=b", "--updates=2", "--recipe=bahdanau-gru", "--parent=../exported-gru")
    assert {"a", "b"} <= {row["system"] for row in json.loads(tulkki("leaderboard", "--json").stdout)}
