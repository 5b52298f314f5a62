"""User-facing text."""
