"""Removing one post from a file that a user supplied, and changing nothing else in it."""
