"""What the DAGs share: the events that lead from one to the next, and the pools that limit their work."""

from airflow.sdk import Asset

CORPORA = Asset("tulkki_corpora")
SCORES = Asset("tulkki_scores")

BUILDING = "tulkki_building"
TRAINING = "tulkki_training"
