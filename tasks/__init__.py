"""Prefect tasks: paths in, paths out. What they have to tell the user, they return as lines."""
