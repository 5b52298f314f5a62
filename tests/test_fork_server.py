"""Stages as forks: each behaves as its own command would."""

import os
import signal
import sys

import psutil
import pytest

from tests.workspace import Workspace, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks the stages")

STAGE = """
import os, pathlib, time
from prefect import flow

@flow
def ingest(project):
    try:
        pathlib.Path("pid").write_text(str(os.getpid()))
        time.sleep(100)
    finally:
        pathlib.Path("tidied").touch()
"""


@pytest.mark.parametrize("end", ["Ctrl-C", "a kill of its command"])
def test_a_stage_and_its_server_end_with_their_command(tmp_path, prefect, end):
    workspace = Workspace(root := tmp_path / "project", {}, **prefect)
    (root / "flows/ingest.py").write_text(STAGE)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    dvc = workspace.start("dvc", "repro", "ingest")
    pid = eventually(lambda: (root / "pid").exists() and (root / "pid").read_text())
    fork = psutil.Process(int(pid))
    server = fork.parent()
    assert "flows.fork_server" in server.cmdline()
    if end == "Ctrl-C":
        os.killpg(dvc.pid, signal.SIGINT)
    else:
        server.parent().kill()
    dvc.communicate(timeout=30)
    assert dvc.returncode and (root / "tidied").exists() == (end == "Ctrl-C")
    eventually(lambda: not fork.is_running() and not list(root.glob("data/work/*_server-*")), 10)
