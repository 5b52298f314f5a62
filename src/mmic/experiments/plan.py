"""The models that a project's run trains, each in a folder named MODEL-SETTING."""

from pathlib import Path

import pandas as pd

from mmic.errors import MmicError
from mmic.experiments.training import (
    choose_candidate,
    forecast,
    open_features,
    prepare_to_serve,
    project_job,
    train_and_save,
)
from mmic.media.placeholders import placeholder_hashes
from mmic.models.base import Job, posts_for
from mmic.models.info import ModelInfo
from mmic.project import Project
from mmic.settings import TrainingSet
from mmic.sources.posts import read_posts

MISSING_POSTS: dict[TrainingSet, str] = {
    "non-local": "there are no non-local posts",
    "mixed": "it needs both local and non-local posts",
    "local": "there are no local posts",
}


def planned_models(project: Project) -> tuple[list[str], list[str]]:
    """The models that these posts allow, and why the others are skipped."""
    posts, jobs, skipped = read_posts(project.posts), {}, []
    for setting in project.settings.train.settings:
        if posts_for(setting, posts) is None:
            skipped.append(f"Skipped {setting} training: {MISSING_POSTS[setting]}.")
            continue
        for model in project.settings.train.models:
            job = _job(project, f"{model}-{setting}", posts)
            if obstacle := job.obstacle():
                skipped.append(f"Skipped {job.family.title}, {setting}: {obstacle}.")
            else:
                jobs[f"{model}-{setting}"] = job
    if not jobs:
        raise MmicError("\n".join([*skipped, "Nothing can be trained. Add more ruled posts."]))
    return list(jobs), skipped + forecast(jobs.values(), open_features(project)[1])


def train_planned(project: Project, name: str, folder: Path) -> None:
    posts, featurizer = read_posts(project.posts), open_features(project)[1]
    job, placeholders = _job(project, name, posts), placeholder_hashes(project.placeholders)
    train_and_save(folder, job, posts, featurizer, project.settings, placeholders, project.is_demo)


def prepare_candidate(project: Project, folders: list[Path]) -> tuple[str | None, str]:
    """The name of the model that will challenge the champion, and a word on it."""
    posts, outcome = (
        read_posts(project.posts),
        "None of them is of a kind that can become champion.",
    )
    if name := choose_candidate({folder.name: ModelInfo.read(folder) for folder in folders}):
        job, featurizer = _job(project, name, posts), open_features(project)[1]
        standing = prepare_to_serve(project.models / name, job, posts, featurizer, project.settings)
        outcome = f"The best on validation posts is {name}. {standing}"
    for folder in folders:
        _job(project, folder.name, posts).clean_up()
    return name, outcome


def _job(project: Project, name: str, posts: pd.DataFrame) -> Job:
    setting = next(each for each in MISSING_POSTS if name.endswith(f"-{each}"))
    rows = posts_for(setting, posts)
    assert rows is not None
    model = name.removesuffix(f"-{setting}")
    return project_job(project, model, rows, project.settings.train.fine_tune)
