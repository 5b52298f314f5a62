"""Training each model on each set of posts, and choosing the candidate for champion."""

from pathlib import Path

from prefect import task

from mmic.experiments.plan import planned_models, prepare_candidate, train_planned
from mmic.files import write_json
from mmic.project import Project
from tasks.retries import RETRIES


@task
def plan_training(project: Project) -> tuple[list[str], list[str]]:
    return planned_models(project)


@task(task_run_name="train {name}", **RETRIES)
def train_model(project: Project, name: str) -> Path:
    train_planned(project, name, folder := project.models / name)
    return folder


@task
def select_candidate(project: Project, folders: list[Path]) -> list[str]:
    name, outcome = prepare_candidate(project, folders)
    write_json(project.models / "candidate.json", name)
    return [f"Trained {len(folders)} models. {outcome}"]
