"""The server's background thread, which starts the worker whenever the cards are out of date."""

import logging
import subprocess
import sys
import threading
import time

from mmic.adapters.commands import variables
from mmic.project import Project
from mmic.services.desk_sync import compute_data_state
from mmic.storage.desk_cards import get_evidence_version
from mmic.storage.desk_database import connect_database, read_fact

POLL_SECONDS = 1.0
RETRY_SECONDS = 30.0

logger = logging.getLogger(__name__)


def watch_project(project: Project, stop_event: threading.Event) -> None:
    """Keep the desk's cards up to date until `stop_event` is set. No error ends the loop."""
    attempted_state = None
    retry_time = 0.0
    is_first_run = True  # After an upgrade, the cards are scored again.
    is_failing = False
    while not stop_event.is_set():
        try:
            state, is_current = _read_state(project)
            is_due = state != attempted_state or time.monotonic() >= retry_time
            if is_due and (is_first_run or not is_current):
                is_first_run = not run_worker(project, stop_event) and is_first_run
                attempted_state = state
                retry_time = time.monotonic() + RETRY_SECONDS
            is_failing = False
        except Exception:  # such as a full disk, or a file that a command has just replaced
            if not is_failing:
                logger.exception("The desk could not check for new data, and keeps trying.")
            is_failing = True
        stop_event.wait(POLL_SECONDS)


def run_worker(project: Project, stop_event: threading.Event) -> bool:
    """Run one refresh, and return whether it succeeded. `stop_event` terminates it."""
    command = [sys.executable, "-m", "mmic.desk.worker"]
    with subprocess.Popen(
        command, cwd=project.root, env=variables(), stdin=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            if stop_event.wait(0.2):
                process.terminate()
    return process.returncode == 0


def _read_state(project: Project) -> tuple[list[object], bool]:
    """Return what the cards depend on, and whether the last refresh saw exactly that."""
    with connect_database(project) as database:
        kept_count = database.execute("SELECT count(*) FROM kept").fetchone()[0]
        state: list[object] = [compute_data_state(project), get_evidence_version(database)]
        is_current = not kept_count and read_fact(database, "refreshed_state") == state
    return [*state, kept_count], is_current
