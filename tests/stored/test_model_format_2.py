"""format-1-model-2.tar.xz holds each kind of system as the first release with model format 2 wrote it."""

import json
import shutil
from pathlib import Path

import pytest
from sacrebleu import corpus_chrf

from tulkki.languages import Direction
from tulkki.leaderboard import board, exports, site
from tulkki.models import serving
from tulkki.models.translate import PLAIN
from tulkki.plan import retraining, selection
from tulkki.workspace import Workspace


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).with_name("format-1-model-2.tar.xz"), folder, filter="data")
    return Workspace(folder / "workspace"), json.loads((folder / "expected.json").read_bytes())


def test_scores_withdrawals_and_frozen_boards_are_as_they_were_and_nothing_is_due(stored):
    workspace, expected = stored
    for row, then in zip(json.loads(exports.as_json(board.tables(workspace))), expected["leaderboard"], strict=True):
        assert then.items() <= row.items()
    assert not retraining.waiting(workspace)
    assert (site.publish(workspace).parent / "frozen" / "paper" / "board.tex").is_file()


def test_each_kind_of_system_translates_as_it_did(stored):
    workspace, expected = stored
    for system, then in expected["translations"].items():
        direction, name = system.split("/")
        run = selection.chosen(workspace, Direction.parse(direction), name)
        now = list(serving.translations(workspace, run, then["input"].splitlines()))
        # Another processor rounds otherwise, which can turn a close choice.
        assert corpus_chrf(now, [then["output"].splitlines()]).score > 85, system


def test_an_exported_model_translates_with_no_workspace(stored):
    workspace, expected = stored
    then = expected["translations"]["qac-en/child"]
    found = serving.exported(
        workspace.root.parent / "exported", Direction("qac", "en"), then["input"].splitlines(), PLAIN
    )
    assert [each[0].text for each in found] == then["output"].splitlines()
