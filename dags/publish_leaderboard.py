"""Scores what has no score yet, and replaces the leaderboard's site."""

from airflow.sdk import dag, task

from tulkki.service import tasks
from tulkki.service.assets import SCORES


@dag(schedule=[SCORES], max_active_runs=1, default_args=tasks.defaults(), tags=["tulkki"], doc_md=__doc__)
def publish_leaderboard() -> None:
    @task
    def publish() -> str:
        return tasks.publish()

    publish()


publish_leaderboard()
