"""Running a task over many parts: here, or on the Ray cluster at RAY_ADDRESS."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from prefect import Task, flow, unmapped
from prefect.utilities.annotations import quote

from mmic.errors import MmicError
from mmic.project import Project
from mmic.startup import SWITCHES

CLUSTER_PARTS = 64  # enough to keep the workers evenly busy; each part costs about a second


def most_parts() -> int:
    return CLUSTER_PARTS if os.environ.get("RAY_ADDRESS") else 1


def spread(task: Task[..., None], project: Project, parts: Sequence[Any]) -> None:
    """Tasks leave their results in the project's folder, which the workers must share."""
    if parts and (address := os.environ.get("RAY_ADDRESS")):
        _on_ray(address, task, project, parts)
    else:
        for part in parts:
            task(project, quote(part))


def _on_ray(address: str, task: Task[..., None], project: Project, parts: Sequence[Any]) -> None:
    if not find_spec("prefect_ray"):
        raise MmicError("RAY_ADDRESS is set, but mmic was installed without its `ray` extra.")
    import ray
    from prefect_ray import RayTaskRunner
    from prefect_ray.context import remote_options

    variables = {name: os.environ.get(name, default) for name, default in SWITCHES.items()}
    variables |= {"PYTHONPATH": str(project.root), "DVC_ROOT": str(project.home)}
    options = {"runtime_env": {"env_vars": variables}, "log_to_driver": False}

    @flow(name=f"{task.name} on Ray", task_runner=RayTaskRunner(address, options))
    def on_ray() -> None:
        with remote_options(num_gpus=min(ray.cluster_resources().get("GPU", 0), 1)):
            task.map(unmapped(project), parts).result()

    on_ray()
