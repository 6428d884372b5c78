"""What the DAGs' tasks do: the command line's own jobs, on the workspace that TULKKI_WORKSPACE names."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from datetime import datetime
from typing import Any

from airflow.sdk import CronTriggerTimetable
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from tulkki.corpus.build import fetch_all
from tulkki.errors import UserError
from tulkki.languages import Pair
from tulkki.models.recipes import files
from tulkki.plan import jobs, retraining
from tulkki.plan.steps import Systems, When, plan
from tulkki.progress import say
from tulkki.service import failures, form
from tulkki.service.environment import EMBEDDED, workspace
from tulkki.workspace import Workspace


def schedule() -> CronTriggerTimetable:
    settings = workspace().settings
    return CronTriggerTimetable(settings.schedule, timezone=settings.timezone)


def defaults() -> dict[str, Any]:
    return {"on_failure_callback": failures.callbacks(workspace())}


def recipes() -> list[str]:
    try:
        return list(files(workspace()))
    except UserError:
        # A misnamed recipe must not stop the night. A run that wants one of the workspace's own says what is wrong.
        return list(files(None))


@contextmanager
def _job(retry: bool = False) -> Iterator[Workspace]:
    """A mistake that a user must mend fails the task at once, unless another try may get past it."""
    # Airflow marks each line on stderr as an error.
    with redirect_stderr(sys.stderr if EMBEDDED in os.environ else sys.stdout):
        try:
            yield workspace()
        except UserError as error:
            say(str(error))
            if retry:
                raise
            raise AirflowFailException(str(error)) from None


def pairs(params: dict[str, object]) -> list[dict[str, Any]]:
    with _job() as here:
        accepted = form.accepted(here, params)
        # A pair's own task says what is wrong with it.
        fetch_all(here, here.pairs(), tell=False)
        return [{"pair": str(pair), "accept": pair in accepted} for pair in here.pairs()]


def rebuild(pair: str, accept: bool) -> None:
    with _job() as here:
        jobs.rebuild(here, Pair.parse(pair), accept)


def has_news(since: datetime) -> bool:
    with _job() as here:
        return jobs.has_news(here, since)


def choose(params: dict[str, object]) -> list[dict[str, Any]]:
    """The system that the form asks for; or else the night's queue, with the time at which its budget is spent."""
    with _job() as here:
        asked = form.read(params)
        if asked.direction:
            return [{"system": form.submit(here, asked).id, "until": None}]
        until = time.time() + here.settings.night_minutes * 60
        return [{"system": system.id, "until": until} for system in retraining.waiting(here)]


def train(system: str, until: float | None, attempt: int = 1) -> None:
    if until and time.time() > until and attempt == 1:
        raise AirflowSkipException(f"The night's budget is spent, so {system} waits for the next night.")
    with _job() as here:
        systems = Systems(here)
        found = systems.all.get(system)
        if found is None:
            raise UserError(f"No YAML file that can be read lists {system} any more. See `tulkki status`.")
        plan(systems, systems.train(found, When.DUE))
    # A trainer that was killed, or that filled the disk, resumes from its checkpoint.
    with _job(retry=True) as here:
        if until:
            jobs.retrain(here, found)
        else:
            jobs.train(here, found, When.CHANGED)


def publish() -> str:
    with _job() as here:
        return str(jobs.publish(here))
