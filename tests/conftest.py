import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tulkki.workspace import Workspace

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "workspace")


@pytest.fixture(scope="session")
def run_tulkki():
    """Runs the real command in a workspace, and checks that it ends as expected, without a traceback."""

    def run(workspace, *arguments, stdin="", fails=False):
        command = [sys.executable, "-m", "tulkki", "-C", str(workspace.root), *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run


@pytest.fixture
def tulkki(workspace, run_tulkki):
    return lambda *arguments, **options: run_tulkki(workspace, *arguments, **options)


@pytest.fixture(scope="session")
def public_data():
    """Public corpora that are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not beside the checkout")
    return folder
