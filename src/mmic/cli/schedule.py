"""Running the scheduled deployments on one machine: a Prefect server, and a worker."""

import os
import secrets
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from mmic.adapters.commands import run
from mmic.adapters.prefect_security import build_security_variables
from mmic.cli.servers import HOST, started, stop, until_stopped
from mmic.project import Project
from mmic.project_files import require_current
from mmic.tracking.address import remember_port

PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
POOL = "mmic"


def schedule(project: Project, port: int) -> None:
    root, home = project.root, project.root / ".prefect"
    require_current(root)
    home.mkdir(mode=0o700, exist_ok=True)
    home.chmod(0o700)
    project.inbox.mkdir(parents=True, exist_ok=True)
    refusal = "This project's schedule is running already."
    with until_stopped(home / "lock", refusal), ExitStack() as stack:
        stop(home / "worker.log")  # before its server, if a killed command left both
        running, settings = [], {}
        if api := os.environ.get("PREFECT_API_URL"):
            print(f"Prefect: {api}")
        else:
            password = _password(home / "password")
            settings = _own_server(home, port, password)
            start = [*PREFECT, "server", "start", "--host", HOST, "--port", str(port)]
            server = stack.enter_context(started(start, root, home / "server.log", settings, port))
            server.wait_for(f"{settings['PREFECT_API_URL']}/health")
            running.append(server)
            remember_port(project, port, "schedule")
            print(f"Prefect: http://{HOST}:{port}  Password: {password}")
        pool = ["work-pool", "create", POOL, "--type", "process", "--overwrite"]
        for command in (pool, ["deploy", "--all"]):
            run(root, *PREFECT, *command, environment=settings)
        run(root, sys.executable, "-m", "flows.dead_runs", environment=settings)
        worker = [*PREFECT, "worker", "start", "--pool", POOL, "--limit", "1"]
        running.append(stack.enter_context(started(worker, root, home / "worker.log", settings)))
        print(f"Scheduled. Drop exports in {project.inbox}. Stop with Ctrl+C.", flush=True)
        while True:
            for each in running:
                each.check()
            time.sleep(1)


def _own_server(home: Path, port: int, password: str) -> dict[str, str]:
    """Left alone, Prefect's server would run commands for any web page that the user opens."""
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"http://{HOST}:{port}/api",
        **build_security_variables(password, f"http://{HOST}:{port}"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }


def _password(file: Path) -> str:
    file.touch(mode=0o600)
    file.chmod(0o600)  # a restored copy may have wider permissions
    if not file.read_text().strip():
        file.write_text(secrets.token_urlsafe(18))
    return file.read_text().strip()
