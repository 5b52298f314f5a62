"""One refresh of the desk's cards. It runs as a process, so that scoring delays no page."""

import os
from contextlib import suppress

from filelock import FileLock, Timeout

from mmic.errors import Busy, MmicError, exit_on_error
from mmic.project import Project
from mmic.startup import set_library_switches
from mmic.storage.desk_database import record_facts

NICE_INCREMENT = 10


def main() -> None:
    # These import the numerical libraries, which read the environment as they load.
    from mmic.services.desk_ingest import ingest_kept_complaints
    from mmic.services.desk_scoring import refresh_desk

    project = Project.find()
    problem = "it stopped unexpectedly. The server's output says why."
    with FileLock(project.work / "desk.lock"):  # A killed server may have left a worker running.
        record_facts(project, working=True)
        try:
            with suppress(Busy, Timeout), FileLock(project.schedule_lock, blocking=False):
                ingest_kept_complaints(project)
            refresh_desk(project)
            problem = ""
        except (MmicError, OSError) as error:
            problem = str(error)
            raise
        finally:
            record_facts(project, working=False, problem=problem)


if __name__ == "__main__":
    set_library_switches()
    if hasattr(os, "nice"):
        os.nice(NICE_INCREMENT)
    with exit_on_error(), suppress(KeyboardInterrupt):
        main()
