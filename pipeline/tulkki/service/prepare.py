"""`python -m tulkki.service.prepare`: brings Airflow's database up to date, and makes the pools that it lacks."""

import sys

from airflow.models.pool import Pool
from airflow.utils import db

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
    for name, (slots, description) in POOLS.items():
        if Pool.get_pool(name) is None:
            Pool.create_or_update_pool(name, slots, description, include_deferred=False)


if __name__ == "__main__":
    try:
        prepare()
    except UserError as error:
        sys.exit(str(error))
