"""Airflow, set up for one workspace."""
