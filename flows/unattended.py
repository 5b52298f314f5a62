"""What the scheduled flows share: running one at a time, and a summary whatever happens."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from filelock import FileLock

from flows.pipeline import reproduce
from flows.summary import tell
from mmic.adapters.commands import is_busy
from mmic.errors import MmicError
from mmic.project import Project
from mmic.tracking.address import registry_page
from tasks.versions import commit_data, save, uncommitted

LOCK_TIMEOUT_SECONDS = 3 * 3600
POLL_SECONDS = 2


@dataclass
class RunSummary:
    """The summary of a scheduled run.

    Attributes:
        lines: What the run did.
        failures: What went wrong. Any entry fails the run, after the rest of its work is done.
        on_published: Called once the summary of a run that was not stopped is in Prefect.
    """

    lines: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    on_published: list[Callable[[], None]] = field(default_factory=list)

    def publish(self, project: Project) -> None:
        failure_lines = [f"FAILED: {' '.join(failure.split())}" for failure in self.failures]
        tell([*failure_lines, *self.lines, registry_page(project)], key="summary")


@contextmanager
def run_exclusively(project: Project) -> Iterator[RunSummary]:
    """Wait until nothing else is running, and yield a summary that is published at the end."""
    summary = RunSummary()
    with FileLock(project.schedule_lock):
        try:
            _wait_until_idle(project)
            yield summary
        except BaseException as error:
            summary.failures.insert(0, _describe_error(error))
            summary.publish(project)
            raise
        summary.publish(project)
        for callback in summary.on_published:
            callback()
    if summary.failures:
        raise MmicError("\n".join([*summary.failures, "The rest of the run went through."]))


@contextmanager
def reproduce_and_save(project: Project, stages: list[str], summary: RunSummary) -> Iterator[None]:
    """Bring `stages` up to date on committed settings; after the body, commit and push.

    The body runs even if a stage fails, and the failure is raised last.
    """
    has_results = False
    try:
        if changes := uncommitted(project):
            summary.failures.append(
                "Nothing was trained or promoted, because these changes are not committed: "
                f"{', '.join(changes)}. Commit them, or undo them with `git restore`."
            )
        else:
            commit_data(project)
            reproduce(project, *stages)
            has_results = True
    finally:
        try:
            yield
        finally:
            message = f"Bring the data and `{stages[-1]}` up to date"
            summary.lines += save(project, message, has_results)


def _wait_until_idle(project: Project) -> None:
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while is_busy(project.root):
        if time.monotonic() > deadline:
            raise MmicError(
                f"Timed out after {LOCK_TIMEOUT_SECONDS} s waiting for a DVC command in "
                f"{project.root}."
            )
        time.sleep(POLL_SECONDS)


def _describe_error(error: BaseException) -> str:
    if isinstance(error, MmicError | OSError):
        return str(error)
    if isinstance(error, Exception):
        return f"The run raised {type(error).__name__}. Its log has the traceback."
    return "The run was stopped."
