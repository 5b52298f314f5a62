"""What each stage of dvc.yaml runs."""

import os
import sys
from importlib import import_module

from flows.background import Reproduction
from flows.fork_server import run_forked
from mmic.errors import exit_on_error
from mmic.startup import tune_garbage_collection

if __name__ == "__main__":
    # Prefect's log goes to its UI. On the console a failure shows once, as its exception.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    tune_garbage_collection()
    name, reproduction = sys.argv[1], Reproduction.current()
    with exit_on_error():
        if name == "check":  # runs every time, so it does without Prefect
            sys.exit(import_module("flows.check").check())
        if reproduction and not os.environ.get("PREFECT_API_URL"):
            reproduction.address("prefect_server")  # it starts while the stage loads
        if reproduction and (code := run_forked(name, reproduction)) is not None:
            sys.exit(code)
        import_module("flows.launch").launch(name, reproduction)
