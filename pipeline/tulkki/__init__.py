"""Clean corpora, trained models and a leaderboard for low-resource machine translation."""
