"""The events that lead from one DAG to the next."""

from airflow.sdk import Asset

CORPORA = Asset("tulkki_corpora")
SCORES = Asset("tulkki_scores")
