"""Trains the system in the form. With no direction, or after a corpus has changed, trains every system that is due."""

from typing import Any

from airflow.sdk import Param, dag, task

from tulkki.service import tasks
from tulkki.service.assets import CORPORA, SCORES

FORM = {
    "direction": Param(None, "Source, then target, such as fi-en.", type=["null", "string"]),
    "recipe": Param(None, "The default is transformer.", type=["null", "string"], enum=[None, *tasks.recipes()]),
    "parent": Param(None, "A direction to start from, such as es-en.", type=["null", "string"]),
    "name": Param(None, "The system's name on the leaderboard.", type=["null", "string"]),
    "minutes": Param(None, "Train for at most this long.", type=["null", "number"]),
    "updates": Param(None, "Or for exactly this many updates.", type=["null", "integer"]),
    "seed": Param(None, "The default is 1.", type=["null", "integer"]),
}


@dag(schedule=[CORPORA], params=FORM, max_active_runs=1, tags=["tulkki"], doc_md=__doc__)
def train_pair() -> None:
    @task
    def families(params: Any = None) -> list[dict[str, Any]]:
        return tasks.families(**params)

    @task(outlets=[SCORES], max_active_tis_per_dag=1, map_index_template="{{ task.op_kwargs.system }}")
    def train(system: str, asked: bool) -> None:
        tasks.train(system, asked)

    train.expand_kwargs(families())


train_pair()
