"""Trains the system in the form. With no direction, or after a corpus has changed, trains every system that is due."""

from typing import Any

from airflow.sdk import dag, task

from tulkki.service import fields, tasks
from tulkki.service.assets import CORPORA, SCORES, TRAINING

FORM = fields.training(tasks.recipes())


@dag(schedule=[CORPORA], params=FORM, default_args=tasks.defaults(), tags=["tulkki"], doc_md=__doc__)
def train_pair() -> None:
    @task
    def choose(params: Any = None) -> list[dict[str, Any]]:
        return tasks.choose(params)

    # Airflow starts mapped tasks in the order of their list.
    @task(pool=TRAINING, queue="gpu", outlets=[SCORES], map_index_template="{{ task.op_kwargs.system }}")
    def train(system: str, until: float | None, ti: Any = None) -> None:
        tasks.train(system, until, ti.try_number)

    train.expand_kwargs(choose())


train_pair()
