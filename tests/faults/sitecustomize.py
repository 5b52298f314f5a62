"""On PYTHONPATH, this breaks each stage as it is about to put a file in place, once for each way.

FAULTS names a folder in which it notes what it has done.
"""

import errno
import os
import signal
import sys
from pathlib import Path

# Most stages are struck at their first file. These are struck when they have something to lose.
STRIKE_AT = {"features": ".arrow", "train": "candidate.json", "study": "trials.json"}
DISK_FULL_IN = {"features": ".arrow", "register": "history.json"}


def first_time(name):
    note = Path(os.environ["FAULTS"], name)
    fresh = not note.exists()
    note.touch()
    return fresh


def strike(event, arguments):
    if event != "os.rename" or not str(arguments[0]).endswith(".partial"):
        return
    if "_server-" in str(arguments[1]):
        return
    stage, target = sys.argv[1], str(arguments[1])
    if target.endswith(DISK_FULL_IN.get(stage, "\0")) and first_time(f"full {stage}"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if target.endswith(STRIKE_AT.get(stage, "")) and first_time(f"killed {stage}"):
        os.killpg(0, signal.SIGKILL)


if sys.orig_argv[2:3] in (["flows"], ["flows.fork_server"]) and sys.orig_argv[-1] != "check":
    sys.addaudithook(strike)
