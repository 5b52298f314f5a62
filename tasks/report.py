"""Writing the study's report, and logging the study to MLflow."""

import pandas as pd
from prefect import task

from mmic.experiments.report import study_report
from mmic.experiments.study import results_table
from mmic.files import read_json, write_text
from mmic.project import Project
from mmic.sources.posts import read_posts
from mmic.tracking.registry import in_step
from mmic.tracking.runs import log_study
from tasks.retries import RETRIES


@task
def write_report(project: Project) -> None:
    study = read_json(project.study / "trials.json")
    page = study_report(
        results_table(study["trials"]),
        pd.read_parquet(project.study / "predictions.parquet"),
        read_posts(project.posts),
        project.settings,
        study["skipped"],
    )
    write_text(project.reports / "study.html", page)


@task(**RETRIES)
def log_report(project: Project) -> None:
    log_study(
        project,
        read_json(project.study / "trials.json")["trials"],
        project.settings.model_dump(include={"split", "features", "models", "study", "report"}),
        [project.reports / "study.html", project.reports / "study.csv"],
    )
    in_step(project)  # while MLflow is loaded, so that the next run's check need not load it
