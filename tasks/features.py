"""Encoding the posts into the feature store."""

from itertools import chain
from typing import Any

from prefect import task

from mmic.experiments.encoding import featurizer_for, missing_shards, pin_features, tidy_features
from mmic.project import Project
from tasks.retries import RETRIES


@task(**RETRIES)
def pin_encoders(project: Project) -> None:
    pin_features(project)


@task
def plan_shards(project: Project, most: int, for_study: bool) -> tuple[list[Any], list[str]]:
    missing = missing_shards(project, most, for_study)
    return list(chain.from_iterable(missing.values())), list(missing)


@task(**RETRIES)
def encode_shard(project: Project, part: tuple[Any, bool]) -> None:
    shard, for_study = part
    featurizer_for(project, for_study).store(shard)


@task
def tidy_stores(project: Project, for_study: bool) -> None:
    tidy_features(project, for_study)
