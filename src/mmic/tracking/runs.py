"""Logging runs from their records. A run is known by its content, so it is logged once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.utils.time import get_current_time_millis

from mmic.evaluation.figures import confusion_figure
from mmic.experiments.history import Run, read_runs
from mmic.files import digest_json
from mmic.models.base import Curve
from mmic.models.info import ModelInfo
from mmic.models.registry import title
from mmic.parallel import progress
from mmic.project import Project
from mmic.sources.posts import CLASS_NAMES
from mmic.sources.tables.writing import format_csv
from mmic.tracking.provenance import provenance
from mmic.tracking.server import EVALUATION, STUDY, TRAINING, connect, experiment

COMMIT = "mlflow.source.git.commit"


class Logbook:
    """One MLflow experiment."""

    def __init__(self, project: Project, name: str = TRAINING) -> None:
        self.client: MlflowClient = connect(project)
        self.experiment = experiment(self.client, project, name)
        self.provenance = provenance(project)

    def find(self, key: str) -> str | None:
        """The finished run with this key. One that was cut short is deleted."""
        for run in self.client.search_runs([self.experiment], f"tags.`mmic.key` = '{key}'"):
            if run.info.status == "FINISHED":
                return str(run.info.run_id)
            for child in self.client.search_runs(
                [self.experiment], f"tags.`mlflow.parentRunId` = '{run.info.run_id}'"
            ):
                self.client.delete_run(child.info.run_id)
            self.client.delete_run(run.info.run_id)
        return None

    @contextmanager
    def new_run(
        self,
        name: str,
        tags: dict[str, str],
        params: dict[str, Any],
        metrics: dict[str, float],
        curve: Curve,
    ) -> Iterator[str]:
        tags = {"mlflow.source.name": "dvc repro", COMMIT: self.provenance.commit} | tags
        run_id = self.client.create_run(self.experiment, tags=tags, run_name=name).info.run_id
        now = get_current_time_millis()
        points = [Metric(metric, value, now, 0) for metric, value in metrics.items()] + [
            Metric(f"curve/{metric}", value, now, int(epoch["epoch"]))
            for epoch in curve
            for metric, value in epoch.items()
            if metric != "epoch"
        ]
        flat = pd.json_normalize(params).iloc[0].items()
        self.client.log_batch(run_id, points, [Param(str(k), str(value)) for k, value in flat])
        yield run_id
        self.client.set_terminated(run_id)

    def log_training(self, run: Run) -> str:
        if run_id := self.find(run.key):
            return run_id
        name = f"{title(run.model)}, {run.setting}" + " (demo)" * run.demo
        origin = run if run.commit else self.provenance  # the registry keeps each model's own
        tags = {"mmic.key": run.key, COMMIT: origin.commit, "occasion": origin.occasion}
        for source, version in origin.raw.items():
            tags |= {f"data.{source}.{key}": value for key, value in version.items()}
        params = run.model_dump(include={"model", "setting", "demo", "precision", "data"})
        metrics = {f"validation/{k}": value for k, value in run.validation.target.items()}
        for source, result in run.test.items():
            metrics |= {f"test/{source}/{k}": value for k, value in result["metrics"].items()}
        with self.new_run(name, tags, params | run.settings, metrics, run.curve) as run_id:
            for source, result in run.test.items():
                figure = confusion_figure(result["confusion"], CLASS_NAMES[2], source)
                self.client.log_figure(run_id, figure, f"confusion-{source}.png")
            for path, text in origin.files.items():
                self.client.log_text(run_id, text, f"project/{path}")
        return run_id


def log_training_runs(project: Project) -> None:
    logbook = Logbook(project)
    for run in read_runs(project):
        logbook.log_training(run)


def log_evaluation(
    project: Project, table: str, address: str, model: ModelInfo, slices: pd.DataFrame
) -> None:
    """Scores alone: a post's words would outlive `mmic purge` here."""
    logbook, rows = Logbook(project, EVALUATION), slices.set_index(["slice", "value"])
    metrics = {
        re.sub(r"[^\w/-]+", "-", name if kind == "all" else f"{kind}/{value}/{name}"): float(score)
        for (kind, value, name), score in rows.stack().dropna().items()
        if kind in ("all", "language")
    }
    params = {"posts": table, "address": address, "model": model.model, "setting": model.setting}
    tags = {"mlflow.source.name": "mmic evaluate"}
    with logbook.new_run(f"{title(model.model)} on {table}", tags, params, metrics, []) as run_id:
        logbook.client.log_text(run_id, format_csv(slices), "slices.csv")


def log_study(
    project: Project, records: list[dict[str, Any]], params: dict[str, Any], files: list[Path]
) -> None:
    """One parent run with the report, and a child for each fit."""
    logbook = Logbook(project, STUDY)
    key = digest_json([records, params])
    if logbook.find(key):
        return
    name = "Study" + " (demo)" * project.is_demo
    with logbook.new_run(name, {"mmic.key": key}, params, {}, []) as parent:
        for record in progress(records, "Logging the study"):
            name = "task {task}, {setting}, {model}, {phase} {repeat}".format(**record["params"])
            with logbook.new_run(name, {"mlflow.parentRunId": parent}, **record):
                pass
        for file in files:
            logbook.client.log_artifact(parent, str(file))
