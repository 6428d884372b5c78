"""`python -m tulkki.service.prepare`: brings Airflow's database up to date, and readies it for a new scheduler."""

import sys

from airflow.jobs.job import Job
from airflow.models.pool import Pool
from airflow.utils import db
from airflow.utils.session import create_session
from sqlalchemy import update

from tulkki.errors import UserError
from tulkki.service import failures
from tulkki.service.assets import BUILDING, TRAINING
from tulkki.service.environment import workspace

POOLS = {
    BUILDING: (2, "Corpora that are built at once."),
    TRAINING: (1, "Models that are trained at once: one for each machine that trains."),
}


def prepare() -> None:
    # A mistyped notifier shows now, and not on the night when it is needed.
    failures.notifiers(workspace())
    db.upgradedb()
    # The workspace's lock shows that no scheduler is left. Airflow would wait five minutes to take over their tasks.
    with create_session() as session:
        session.execute(update(Job).filter_by(job_type="SchedulerJob", state="running").values(state="failed"))
    for name, (slots, description) in POOLS.items():
        if Pool.get_pool(name) is None:
            Pool.create_or_update_pool(name, slots, description, include_deferred=False)


if __name__ == "__main__":
    try:
        prepare()
    except UserError as error:
        sys.exit(str(error))
