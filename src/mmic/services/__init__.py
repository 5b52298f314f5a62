"""Use cases that the CLI, the desk and the Prefect tasks share."""
