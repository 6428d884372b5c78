import shutil

import pytest

from tulkki.languages import Direction
from tulkki.models.serving import translations
from tulkki.models.translate import Request
from tulkki.plan import jobs, requests
from tulkki.plan.selection import chosen
from tulkki.plan.steps import When
from tulkki.workspace import Workspace


@pytest.fixture(scope="session")
def trained(tmp_path_factory, run_tulkki, add_toy):
    """A workspace with a Transformer for en-qaa, and its test pairs. Tests must leave it as it is."""
    workspace = Workspace.create(tmp_path_factory.mktemp("trained"))
    pairs = add_toy(workspace, count=1000)
    run_tulkki(workspace, "train", "en-qaa", "--updates", 350)
    return workspace, pairs


@pytest.fixture
def copy(trained, tmp_path):
    return Workspace(shutil.copytree(trained[0].root, tmp_path / "copy"))


@pytest.fixture(scope="session")
def train():
    """What the command does, without starting it."""

    def run(workspace, directions, name=None, **options):
        system = requests.register(workspace, [*map(Direction.parse, directions.split())], name, **options)
        jobs.train(workspace, system, When.CHANGED)
        return chosen(workspace, system.direction, system.name)

    return run


@pytest.fixture(scope="session")
def share_right():
    """The share of some pairs that a system translates exactly."""

    def measure(workspace, run, pairs, **request):
        outputs = translations(workspace, run, [source for source, _ in pairs], Request(**request))
        return sum(output == target for output, (_, target) in zip(outputs, pairs, strict=True)) / len(pairs)

    return measure
