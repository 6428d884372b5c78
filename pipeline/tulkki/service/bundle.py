"""The DAGs as a bundle, so that an Airflow finds them wherever Tulkki is installed."""

from typing import Any

from airflow.dag_processing.bundles.local import LocalDagBundle

from tulkki import shipped


class TulkkiBundle(LocalDagBundle):
    def __init__(self, **options: Any) -> None:
        super().__init__(path=str(shipped.DAGS), **options)
