"""Airflow's settings for one workspace, as environment variables."""

import os

from tulkki import shipped
from tulkki.workspace import Workspace


def environment(workspace: Workspace) -> dict[str, str]:
    home = workspace.root / "airflow"
    # It holds Airflow's keys and passwords.
    home.mkdir(mode=0o700, exist_ok=True)
    # The variables of some other Airflow on this machine must not lead ours to its database.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    return inherited | {
        "TULKKI_WORKSPACE": str(workspace.root),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(shipped.DAGS),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__PARALLELISM": "2",
        # airflow.cfg would pin these to where the workspace first was.
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home / 'airflow.db'}",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(home / "logs"),
    }
