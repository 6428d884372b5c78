"""The three DAGs on real Airflow, with no scheduler."""

import json

import pytest

from tulkki.corpus.versions import current
from tulkki.errors import UserError
from tulkki.models.runs import Run
from tulkki.service.embedded import run_dags


def test_the_dags_lead_from_text_to_a_leaderboard_and_a_broken_pair_stops_no_other(workspace, toy, tulkki):
    parent = toy(workspace, "qaa", {})
    child = toy(workspace, "qab", {"parent": "en-qaa/tiny"})
    run_dags(workspace, {"rebuild_corpora": {}, "train_pair": {}, "publish_leaderboard": {}})

    [parent_run], [child_run] = (workspace.record(pair).read(Run) for pair in (parent, child))
    assert child_run.parent_model == parent_run.model
    rows = json.loads(tulkki("leaderboard", "--json").stdout)
    assert {row["direction"] for row in rows if row["system"] == "tiny"} == {"en-qaa", "en-qab"}
    assert "en-qab" in (workspace.site / "index.html").read_text()
    assert "Traceback" not in (workspace.root / "airflow" / "embedded.log").read_text()

    serving = current(workspace, parent)
    (workspace.data / "qaa-train.tsv").unlink()
    new = toy(workspace, "qac")
    with pytest.raises(UserError, match="A DAG failed"):
        run_dags(workspace, {"rebuild_corpora": {}})
    assert current(workspace, parent) == serving
    assert current(workspace, new).train_pairs
    [failure] = [line for line in tulkki("status").stdout.splitlines() if line.startswith("Failed")]
    assert "rebuild_corpora en-qaa" in failure
    assert "qaa-train.tsv is missing" in failure
