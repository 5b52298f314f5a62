"""Scoring new posts, explaining the scores and writing the queue."""
