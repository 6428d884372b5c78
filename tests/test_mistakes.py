import pytest


def snapshot(workspace):
    return {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("add en-fi nowhere.tsv", "nowhere.tsv"),
        ("add en-zzzz nowhere.tsv", "Unknown language 'zzzz'"),
        ("train en-qaa --recipe transfomer", "Did you mean transformer?"),
        ("train en-qaa --minutes 1 --updates 5", "not both"),
        ("train en-qaa --name ../up", "cannot be a name"),
        ("train en-qaa --parent en-de", "no en-de corpus"),
        ("train en-qaa --freeze encoder", "no parent"),
        ("train en-qaa --only qaa-trian.tsv", "Did you mean qaa-train.tsv?"),
        ("train en-qaa --parent es", "is no folder, direction"),
        ("train en-fi", "no en-fi corpus"),
        ("translate en-qaa", "no en-qaa model yet"),
        ("export model en-qaa out", "no en-qaa model yet"),
    ],
)
def test_a_mistake_gets_a_short_message_and_changes_nothing(workspace, tulkki, add_toy, command, message):
    add_toy(workspace, count=50)
    before = snapshot(workspace)
    said = tulkki(*command.split(), fails=True).stderr
    assert message in said
    assert len(said.splitlines()) <= 2
    assert snapshot(workspace) == before


@pytest.mark.parametrize("command", ["build", "train en-fi"])
def test_a_mistyped_key_is_named_with_its_file_and_line(workspace, tulkki, command):
    (workspace.corpora / "en-fi.yaml").write_text("# Notes\nsources:\n  - path: a.tsv\n    licens: MIT\n")
    before = snapshot(workspace)
    said = tulkki(*command.split(), fails=True).stderr
    assert "en-fi.yaml, line 4: unknown key 'licens'. Did you mean licence?" in said
    assert snapshot(workspace) == before
