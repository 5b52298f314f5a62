"""Marking as crashed the runs that a stopped worker left "Running". `mmic schedule` runs it."""

from contextlib import suppress
from typing import Any

from filelock import FileLock, Timeout
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Crashed

from mmic.project import Project

UNFINISHED = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}
CAUSE = "The schedule was stopped during this run. The next run carries on from where it got to."


def crash_dead_runs(client: SyncPrefectClient, project: Project) -> None:
    """On a team's server, only the runs that were deployed from this folder are ours."""
    ours = [
        deployment.id
        for deployment in client.read_deployments()
        for step in deployment.pull_steps or []
        if {"directory": str(project.root)} in step.values()
    ]
    for run in _unfinished(client, deployment_id={"any_": ours}) if ours else []:
        for each in [*_unfinished(client, parent_flow_run_id={"any_": [run.id]}), run]:
            client.set_flow_run_state(each.id, Crashed(message=CAUSE), force=True)


def _unfinished(client: SyncPrefectClient, **filters: Any) -> list[FlowRun]:
    wanted = FlowRunFilter.model_validate({"state": UNFINISHED, **filters})
    return client.read_flow_runs(flow_run_filter=wanted)


if __name__ == "__main__":
    project = Project.find()
    # A run that is alive holds the lock.
    with (
        suppress(Timeout),
        FileLock(project.schedule_lock, blocking=False),
        get_client(sync_client=True) as client,
    ):
        crash_dead_runs(client, project)
