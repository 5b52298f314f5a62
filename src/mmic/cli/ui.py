"""Opening MLflow on the training runs."""

import sys
import webbrowser

from mmic.cli.servers import HOST, started, until_stopped
from mmic.project import Project
from mmic.tracking.address import remember_port, tracking_uri
from mmic.tracking.server import connect, runs_page

# With one worker and no job runner, MLflow starts two processes instead of sixteen.
LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}


def open_ui(project: Project, port: int, browser: bool) -> None:
    uri, page = tracking_uri(project), runs_page(connect(project), project)
    if uri.startswith("http"):
        return _show(uri.rstrip("/") + page, browser)
    command = [sys.executable, "-m", "mlflow", "ui", "--backend-store-uri", uri]
    command += ["--port", str(port), "--workers", "1"]
    log, address = project.work / f"ui-{port}" / "server.log", f"http://{HOST}:{port}"
    with (
        until_stopped(log.with_name("lock"), f"Port {port} is in use: `mmic ui` is at {address}."),
        started(command, project.root, log, LEAN, port) as server,
    ):
        server.wait_for(f"{address}/health")
        remember_port(project, port)
        _show(address + page, browser)
        server.process.wait()
        server.check()


def _show(page: str, browser: bool) -> None:
    print(f"MLflow: {page}", flush=True)
    if browser:
        webbrowser.open(page)
