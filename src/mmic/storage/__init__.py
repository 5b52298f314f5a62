"""Persistent formats: params.yaml, the desk's database, its snapshots and migrations."""
