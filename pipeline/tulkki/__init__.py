"""Clean corpora, trained models and a leaderboard for low-resource machine translation."""

__version__ = "0.1.0"
