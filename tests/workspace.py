"""A real project, driven as its users drive it."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from mmic.adapters.commands import commit
from mmic.cli import init
from mmic.experiments.history import History
from mmic.project import Project
from mmic.storage.params import editing, merge

BIN = Path(sys.executable).parent


class Workspace:
    def __init__(self, root, params, **environment):
        init.create(root)
        self.project = Project(root)
        self.environment = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **environment}
        self.set(params)

    def set(self, params):
        with editing(self.project.params) as current:
            merge(current, params, overwrite=True)

    def commit(self):
        commit(self.project.root, "Change the settings", ["."])

    @property
    def history(self):
        return History(self.project.registry)

    def start(self, *command, **environment):
        return psutil.Popen(
            list(map(str, command)),
            cwd=self.project.root,
            env=os.environ | self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, succeeds=True, **environment):
        process = self.start(*command, **environment)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        assert "Traceback" not in output, output
        assert "nanobind" not in output or "release" in environment.get("PYTHONPATH", ""), output
        return output


def stages_run(output):
    return [name for name in re.findall(r"Running stage '(\w+)'", output) if name != "check"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(find, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


@contextmanager
def prefect_server(home):
    """Yields the variables that point at it. Sharing one spares each run seconds."""
    command = ["prefect", "server", "start", "--no-ui", "--analytics-off", "--no-services"]
    with serving(command, "/api/health", home, PREFECT_HOME=str(home)) as server:
        yield {"PREFECT_API_URL": f"{server}/api", "PREFECT_HOME": str(home)}


@contextmanager
def serving(command, health, folder, **environment):
    """Start a server on a free loopback port, and yield its address."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    arguments = [BIN / command[0], *command[1:], "--host", "127.0.0.1", "--port", str(port)]
    server = psutil.Popen(arguments, cwd=folder, env=os.environ | environment)

    def is_healthy():
        assert server.poll() is None, f"{command} exited with code {server.returncode}"
        with suppress(httpx.HTTPError):
            return httpx.get(address + health).is_success

    try:
        eventually(is_healthy)
        yield address
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()
