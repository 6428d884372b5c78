"""Airflow's settings for one workspace: a file of defaults that a team may change, and variables for the rest."""

import json
import os
import secrets
from base64 import urlsafe_b64encode
from pathlib import Path

from tulkki import shipped
from tulkki.errors import UserError
from tulkki.store import locked, replacing
from tulkki.workspace import Workspace

USER = "admin"
EMBEDDED = "TULKKI_EMBEDDED"
# With these, tasks go to Celery's workers.
CLUSTER = ("TULKKI_DATABASE_URL", "TULKKI_BROKER_URL")
BUNDLE = {"name": "tulkki", "classpath": "tulkki.service.bundle.TulkkiBundle", "kwargs": {}}


def workspace() -> Workspace:
    """The workspace of the Airflow that this process is part of."""
    if "TULKKI_WORKSPACE" not in os.environ:
        raise UserError("Set TULKKI_WORKSPACE to the workspace's folder in Airflow's environment.")
    return Workspace(Path(os.environ["TULKKI_WORKSPACE"]))


def home(workspace: Workspace) -> Path:
    return workspace.root / "airflow"


def passwords_file(workspace: Workspace) -> Path:
    return home(workspace) / "passwords.json"


def in_cluster() -> bool:
    given = [bool(os.environ.get(name)) for name in CLUSTER]
    if any(given) != all(given):
        raise UserError(f"Workers on other machines need both {' and '.join(CLUSTER)}. Set both, or neither.")
    return all(given)


def environment(workspace: Workspace) -> dict[str, str]:
    """For Airflow on this machine alone, on SQLite."""
    folder = home(workspace)
    _create(workspace)
    # The variables of some other Airflow on this machine must not lead ours to its database.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("AIRFLOW") or name.startswith("AIRFLOW_CONN_")
    }
    # Paths are not in the file, so that a workspace can move.
    return inherited | {
        "TULKKI_WORKSPACE": str(workspace.root),
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__DAGS_FOLDER": str(shipped.DAGS),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords_file(workspace)),
        "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps([BUNDLE]),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{folder / 'airflow.db'}",
    }


def service_environment(workspace: Workspace) -> dict[str, str]:
    """For the service, on one machine or on several."""
    if not in_cluster():
        # A slot for each of the pools' three, and one for a form or the leaderboard.
        return {"AIRFLOW__CORE__PARALLELISM": "4"} | environment(workspace)
    database, broker = (os.environ[name] for name in CLUSTER)
    return environment(workspace) | {
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database.replace("postgresql://", "postgresql+psycopg://", 1),
        "AIRFLOW__CELERY__BROKER_URL": broker,
    }


def _create(workspace: Workspace) -> None:
    """Left to Airflow, its components would race to write these, and everyone could read the password."""
    folder = home(workspace)
    folder.mkdir(mode=0o700, exist_ok=True)
    keys = {name: urlsafe_b64encode(secrets.token_bytes(32)).decode() for name in ("fernet_key", "secret_key")}
    config = Path(__file__).with_name("airflow.cfg").read_text().format(**keys, jwt_secret=secrets.token_hex(64))
    passwords = json.dumps({USER: secrets.token_hex(12)}) + "\n"
    with locked(folder / ".create.lock"):
        files = {folder / ".gitignore": "*\n", folder / "airflow.cfg": config, passwords_file(workspace): passwords}
        for path, text in files.items():
            if not path.exists():
                with replacing(path) as draft:
                    draft.touch(mode=0o600)
                    draft.write_text(text)
