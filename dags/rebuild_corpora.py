"""Every night, looks at each pair's sources and rebuilds its corpus if anything has changed."""

from collections.abc import Iterator

from airflow.sdk import AssetAlias, Metadata, dag, task

from tulkki.service import tasks
from tulkki.service.assets import CORPORA

# An asset that is an outlet itself fires on every success. Through an alias, it fires only when the task says so.
IF_CHANGED = AssetAlias("tulkki_corpus_changed")


@dag(schedule=tasks.schedule(), catchup=False, max_active_runs=1, tags=["tulkki"], doc_md=__doc__)
def rebuild_corpora() -> None:
    @task
    def pairs() -> list[str]:
        return tasks.pairs()

    @task(outlets=[IF_CHANGED], map_index_template="{{ task.op_kwargs.pair }}")
    def rebuild(pair: str) -> Iterator[Metadata]:
        if tasks.rebuild(pair):
            yield Metadata(CORPORA, {"pair": pair}, alias=IF_CHANGED)

    rebuild.expand(pair=pairs())


rebuild_corpora()
