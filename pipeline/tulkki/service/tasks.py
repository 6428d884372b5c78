"""What the DAGs' tasks do: the command line's own jobs, on the workspace that TULKKI_WORKSPACE names."""

import os
from pathlib import Path
from typing import Any

from tulkki.errors import UserError
from tulkki.languages import Direction, Pair
from tulkki.models.recipes import files
from tulkki.plan import jobs, requests
from tulkki.plan.steps import Systems, When
from tulkki.workspace import Workspace


def workspace() -> Workspace:
    if "TULKKI_WORKSPACE" not in os.environ:
        raise UserError("Set TULKKI_WORKSPACE to the workspace's folder in Airflow's environment.")
    return Workspace(Path(os.environ["TULKKI_WORKSPACE"]))


def schedule() -> str:
    return workspace().settings.schedule


def recipes() -> list[str]:
    return list(files())


def pairs() -> list[str]:
    return [str(pair) for pair in workspace().pairs()]


def rebuild(pair: str) -> bool:
    return jobs.rebuild(workspace(), Pair.parse(pair))


def families(direction: str | None, name: str | None, **options: Any) -> list[dict[str, Any]]:
    """The system that the form asks for, or else the first of each family."""
    # Airflow passes any key of a run's conf on, so a mistyped one is caught here or not at all.
    if direction:
        system = requests.register(workspace(), Direction.parse(direction), name, **options)
        return [{"system": system.id, "asked": True}]
    if given := [key for key, value in {"name": name, **options}.items() if value is not None]:
        raise UserError(f"The run gives {given[0]} but no direction. Give one, such as fi-en.")
    return [{"system": system.id, "asked": False} for system in Systems(workspace()).roots()]


def train(system: str, asked: bool) -> None:
    found = Systems(workspace()).all[system]
    if asked:
        jobs.train(workspace(), found, When.CHANGED)
    else:
        jobs.train_family(workspace(), found)


def publish() -> str:
    return str(jobs.publish(workspace()))
