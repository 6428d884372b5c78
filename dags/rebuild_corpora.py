"""Every night, looks at each pair's sources and rebuilds its corpus if anything has changed."""

from collections.abc import Iterator
from typing import Any

from airflow.sdk import AssetAlias, Metadata, dag, task

from tulkki.service import fields, tasks
from tulkki.service.assets import BUILDING, CORPORA, SCORES

# An asset that is an outlet itself fires on every success. Through an alias, it fires only when the task says so.
IF_CHANGED = AssetAlias("tulkki_corpus_changed")


@dag(
    schedule=tasks.schedule(),
    params=fields.rebuilding(),
    catchup=False,
    max_active_runs=1,
    default_args=tasks.defaults(),
    tags=["tulkki"],
    doc_md=__doc__,
)
def rebuild_corpora() -> None:
    @task
    def pairs(params: Any = None) -> list[dict[str, Any]]:
        return tasks.pairs(params)

    @task(pool=BUILDING, map_index_template="{{ task.op_kwargs.pair }}")
    def rebuild(pair: str, accept: bool) -> None:
        tasks.rebuild(pair, accept)

    # The site follows every night, also what a command has built by day. Training follows only news.
    @task(outlets=[SCORES, IF_CHANGED])
    def announce(dag_run: Any = None) -> Iterator[Metadata]:
        if tasks.has_news(since=dag_run.run_after):
            yield Metadata(CORPORA, alias=IF_CHANGED)

    # A teardown runs also after a failure, and leaves the run as red as it was.
    rebuild.expand_kwargs(pairs()) >> announce().as_teardown()


rebuild_corpora()
