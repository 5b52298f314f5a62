"""Running a flow from the command line, as a child of the run that started DVC, if any did."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from urllib.request import ProxyHandler, build_opener
from uuid import UUID

import prefect.settings
from prefect import Flow, Task, get_client
from prefect.client.schemas import FlowRun
from prefect.flow_engine import run_flow
from prefect.settings import get_current_settings, temporary_settings

from flows.background import Reproduction
from mmic.adapters.prefect_security import build_security_variables
from mmic.errors import exit_on_error
from mmic.project import Project

PARENT_RUN = "MMIC_PARENT_FLOW_RUN"
DIRECT = build_opener(ProxyHandler({}))  # a proxy cannot reach this machine's own port


@exit_on_error()
def launch(name: str, reproduction: Reproduction | None) -> None:
    project = Project.find()
    flow = getattr(import_module(f"flows.{name}"), name)
    with configure_server(reproduction):
        if parent := os.environ.get(PARENT_RUN):
            run_flow(flow, _child_run(flow, UUID(parent)), {"project": project})
        else:
            flow(project)


@contextmanager
def configure_server(reproduction: Reproduction | None) -> Iterator[None]:
    """Use the user's server, else the shared one, else one that Prefect starts with a password."""
    if get_current_settings().api.url:
        yield
        return
    variables = _connect_to_shared_server(reproduction)
    if variables is None:
        variables = build_security_variables(secrets.token_urlsafe())
    # Subprocesses read the environment. This process read its settings when it imported Prefect.
    os.environ.update(variables)
    updates = {getattr(prefect.settings, name): value for name, value in variables.items()}
    with temporary_settings(updates):
        yield


def _connect_to_shared_server(reproduction: Reproduction | None) -> dict[str, str] | None:
    """Return the client's variables for the server of `reproduction`, or None if it is down."""
    announcement = reproduction.address("prefect_server") if reproduction else None
    if not announcement:
        return None
    connection = json.loads(announcement)
    timeout = get_current_settings().server.ephemeral.startup_timeout_seconds
    with suppress(OSError), DIRECT.open(f"{connection['api_url']}/health", timeout=timeout):
        return {
            "PREFECT_API_URL": connection["api_url"],
            "PREFECT_API_AUTH_STRING": connection["password"],
        }
    return None


def _child_run(flow: Flow[..., None], parent: UUID) -> FlowRun:
    """Prefect nests a flow under a task of its parent, so one is made to stand for it."""
    with get_client(sync_client=True) as client:
        slot = client.create_task_run(Task(flow.fn, name=flow.name), parent, flow.name)
        return client.create_flow_run(flow, parent_task_run_id=slot.id)
