import pytest

from tulkki.workspace import Workspace


@pytest.fixture(scope="session")
def trained(tmp_path_factory, run_tulkki, add_toy):
    """A workspace with a Transformer for en-qaa, and its test pairs. Tests must leave it as it is."""
    workspace = Workspace.create(tmp_path_factory.mktemp("trained"))
    pairs = add_toy(workspace, count=1000)
    run_tulkki(workspace, "train", "en-qaa", "--updates", 350)
    return workspace, pairs
