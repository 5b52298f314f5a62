"""Finding where a run came from in MLflow, without writing to the project."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from mmic.errors import MmicError
from mmic.experiments.history import History, Provenance
from mmic.project import Project
from mmic.tracking.address import database, registered_name
from mmic.tracking.registry import versions
from mmic.tracking.server import connect, update_artifact_paths

COMMIT_TAG = "mlflow.source.git.commit"


def read_version_numbers(project: Project) -> dict[str, str]:
    """Return MLflow's version number for each model key that it has registered."""
    with _connect_read_only(project) as client:
        return versions(client, registered_name(project)) if client else {}


def find_run_provenance(project: Project, run_id: str) -> Provenance:
    """Return the commit and the files that were recorded for the MLflow run `run_id`."""
    with _connect_read_only(project) as client, TemporaryDirectory() as temporary_directory:
        if client is None:
            raise MmicError(
                f"Cannot look up run {run_id}: {database(project)} does not exist. "
                "Give a version number or `champion` instead."
            )
        try:
            tags = client.get_run(run_id).data.tags
        except MlflowException as error:
            raise MmicError(f"Cannot read MLflow run {run_id}: {error.message}") from None
        history = History(project.registry)
        if tags.get("mmic.key") in history.keys:
            return history.run(tags["mmic.key"])
        files = {}
        if client.list_artifacts(run_id, "project"):
            directory = Path(client.download_artifacts(run_id, "project", temporary_directory))
            for path in filter(Path.is_file, directory.rglob("*")):
                files[path.relative_to(directory).as_posix()] = path.read_text("utf-8")
        return Provenance(commit=tags.get(COMMIT_TAG, ""), files=files)


@contextmanager
def _connect_read_only(project: Project) -> Iterator[MlflowClient | None]:
    """Yield a client, or None without a database. Opening one may migrate it, so a copy is used."""
    file = database(project)
    if file is None:
        yield connect(project)
    elif not (file.exists() and file.stat().st_size):
        yield None
    else:
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
            copy = Path(temporary_directory) / file.name
            with (
                closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.backup(target)
            update_artifact_paths(copy, project.home / "mlruns")
            yield MlflowClient(f"sqlite:///{copy}", f"sqlite:///{copy}")
