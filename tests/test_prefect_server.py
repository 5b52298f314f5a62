"""Every Prefect server that a flow starts requires a password and refuses other origins."""

import json

import pytest

from tests.workspace import Workspace

# It runs inside the flow, while the temporary server is up.
PROBE = """
import json, os, pathlib, subprocess, sys, time
import httpx
from prefect import flow, get_client, get_run_logger, task

CHILD = "from prefect import get_client; get_client(sync_client=True).read_flows()"

@task
def log_message():
    get_run_logger().info("probe message")

def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)

@flow
def ingest(project):
    client = get_client(sync_client=True)
    log_message()
    wait_until(lambda: any(log.message == "probe message" for log in client.read_logs()))
    wait_until(client.read_task_runs)  # these are sent as events, over a WebSocket
    url = f"{client.api_url}flows/count"
    headers = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    preflight = httpx.options(url, headers=headers, trust_env=False)
    child_environment = os.environ | {"PREFECT_API_URL": str(client.api_url)}
    files = pathlib.Path("data/work").glob("prefect_server-*")
    result = {
        "anonymous_status": httpx.post(url, trust_env=False).status_code,
        "allowed_origin": preflight.headers.get("Access-Control-Allow-Origin"),
        "child_exit_code": subprocess.call([sys.executable, "-c", CHILD], env=child_environment),
        "file_modes": [file.stat().st_mode & 0o777 for file in files],
    }
    pathlib.Path("result.json").write_text(json.dumps(result))
"""


@pytest.mark.parametrize(
    ("command", "file_modes"),
    [(["dvc", "repro", "ingest"], [0o600]), (["python", "-m", "flows", "ingest"], [])],
    ids=["shared server", "server started by Prefect"],
)
def test_temporary_server_is_private(tmp_path, command, file_modes):
    root = tmp_path / "project"
    workspace = Workspace(root, {}, PREFECT_HOME=str(tmp_path / "prefect"))
    (root / "flows/ingest.py").write_text(PROBE)
    output = workspace.start(*command).communicate()[0]
    assert (root / "result.json").exists(), output
    assert "Unauthorized" not in output
    assert "Traceback" not in output
    assert json.loads((root / "result.json").read_text()) == {
        "anonymous_status": 401,
        "allowed_origin": None,
        "child_exit_code": 0,
        "file_modes": file_modes,
    }
