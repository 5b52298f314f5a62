"""Scoring the trained models on the test posts, for DVC and MLflow to show."""

from pathlib import Path

from prefect import task

from mmic.experiments.history import Run
from mmic.experiments.results import (
    evaluate_model,
    headline_metrics,
    result_tables,
    write_test_errors,
)
from mmic.files import write_json
from mmic.models.registry import title
from mmic.project import Project
from mmic.sources.tables.writing import write_csv
from mmic.tracking.runs import log_training_runs
from tasks.retries import RETRIES


@task(task_run_name="score {folder.name}")
def score_model(project: Project, folder: Path) -> Run:
    return evaluate_model(project, folder)


@task
def write_results(project: Project, runs: list[Run]) -> list[str]:
    write_json(project.runs, [run.model_dump() for run in runs])
    write_json(project.reports / "metrics.json", metrics := headline_metrics(runs))
    for path, table in result_tables(runs).items():
        write_csv(table, project.reports / path)
    return [
        f"Test macro F1 on {source}: "
        + ", ".join(
            f"{title(model)} {scores['f1_macro']:.2f}"
            for model, scores in models.items()
            if model != "candidate" and "f1_macro" in scores
        )
        for source, models in metrics.items()
        if any("f1_macro" in scores for scores in models.values())
    ]


@task
def show_errors(project: Project) -> list[str]:
    return write_test_errors(project)


@task(**RETRIES)
def log_runs(project: Project) -> None:
    log_training_runs(project)
