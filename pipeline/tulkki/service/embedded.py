"""Runs DAGs to their end on an Airflow with no scheduler and no server: one child process, on SQLite."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from typing import Any

from tulkki.errors import UserError
from tulkki.progress import say
from tulkki.service.environment import EMBEDDED, environment, home
from tulkki.service.processes import python
from tulkki.workspace import Workspace


def run_dags(workspace: Workspace, runs: dict[str, dict[str, Any]]) -> None:
    """Runs each DAG in turn, with its conf. Tulkki's own progress shows, and Airflow's log goes to a file."""
    variables = environment(workspace) | {
        EMBEDDED: "1",
        # A database of its own, or the scheduler of a running service would take these runs for its own.
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home(workspace) / 'embedded.db'}",
        "AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "0",
    }
    log = home(workspace) / "embedded.log"
    command = python("tulkki.service.embedded", json.dumps(runs))
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file, env=variables) as airflow,
    ):
        if airflow.wait():
            raise UserError(f"A DAG failed. The cause is in {log}.")


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _main(runs: dict[str, dict[str, Any]]) -> int:
    from airflow import settings
    from airflow.dag_processing.dagbag import DagBag
    from airflow.utils import db

    db.initdb()
    dags: dict[str, Any] = DagBag().dags
    try:
        for name, conf in runs.items():
            say(f"Airflow runs {name}.")
            if dags[name].test(run_conf=conf).state != "success":
                return 1
        return 0
    finally:
        # At exit Airflow closes these connections with no event loop, which logs a traceback.
        asyncio.run(settings.dispose_async_engine())


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.exit(_main(json.loads(sys.argv[1])))
