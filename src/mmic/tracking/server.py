"""Reaching the project's MLflow: its own database, or the server in MLFLOW_TRACKING_URI."""

import json
import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from mmic.files import replacing
from mmic.project import Project
from mmic.tracking.address import database, tracking_uri

TRAINING, STUDY, EVALUATION = "mmic training", "mmic study", "mmic evaluation"
VIEW = "scores"
DESCRIPTIONS = {
    TRAINING: "A run for each trained model. The champion's has a star.",
    STUDY: "The paper's study. The report is among the parent run's artifacts.",
    EVALUATION: "A run for each use of `mmic evaluate`.",
}
STORED_PATHS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def connect(project: Project) -> MlflowClient:
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    if file := database(project):
        _create(file)
        update_artifact_paths(file, project.home / "mlruns")
    return MlflowClient(tracking_uri(project), tracking_uri(project))


def _create(file: Path) -> None:
    """MLflow makes its tables one at a time, and cannot open a database that has only some."""
    if not (file.exists() and file.stat().st_size):
        with replacing(file) as draft:
            SqlAlchemyStore(f"sqlite:///{draft}", str(file.parent / "mlruns")).engine.dispose()


def experiment(client: MlflowClient, project: Project, name: str) -> str:
    if found := client.get_experiment_by_name(name):
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)
    folder = project.home / "mlruns" / name.replace(" ", "-")
    # Without this tag the UI opens on its view for language-model traces.
    tags = {"mlflow.experimentKind": "custom_model_development"}
    tags["mlflow.note.content"] = DESCRIPTIONS[name]
    return str(client.create_experiment(name, str(folder) if database(project) else None, tags))


def runs_page(client: MlflowClient, project: Project) -> str:
    """The training runs with their scores, grouped by occasion. It follows the server's address."""
    number = experiment(client, project, TRAINING)
    scores = ["validation/f1_macro", *(f"test/{name}/f1_macro" for name in project.sources)]
    columns = [f"metrics.`{name}`" for name in scores]
    view = {
        "selectedColumns": columns,
        "columnWidths": {"tags.`mlflow.runName`": 330} | dict.fromkeys(columns, 170),
        "groupBy": {
            "aggregateFunction": "max",
            "groupByKeys": [{"mode": "tag", "groupByData": "occasion"}],
        },
    }
    client.set_experiment_tag(number, f"mlflow.sharedViewState.{VIEW}", json.dumps(view))
    return f"/#/experiments/{number}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"


def update_artifact_paths(file: Path, artifact_directory: Path) -> None:
    """Point the absolute paths in the database `file` at `artifact_directory`, after a move."""
    with closing(sqlite3.connect(file, timeout=30)) as connection, connection:
        query = "SELECT artifact_location FROM experiments WHERE name = ?"
        (stored,) = connection.execute(query, [TRAINING]).fetchone() or [None]
        if stored and (old := Path(stored).parent) != artifact_directory:
            for table, column in STORED_PATHS.items():
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                connection.execute(update, [str(old), str(artifact_directory)])
