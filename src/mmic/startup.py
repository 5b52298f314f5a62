"""What a process sets as it starts. Importing a module of this package sets nothing."""

import atexit
import gc
import os
import sys

SWITCHES = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "THP_MEM_ALLOC_ENABLE": "1",  # huge pages: else a quarter of fine-tuning goes on page faults
    # OpenMP threads that spin while idle starve any other PyTorch process on the same cores.
    "OMP_WAIT_POLICY": "PASSIVE",
}
OUT_OF_DATE = "This project's flows and tasks are from another release. Run: mmic init . --update"


def set_library_switches() -> None:
    """These libraries read them on import, so this comes before any of them loads."""
    for name, value in SWITCHES.items():
        os.environ.setdefault(name, value)


def spare_the_collector() -> None:
    """The first call that a project's flows from before 0.3.0 make."""
    sys.exit(f"Error: {OUT_OF_DATE}")


def tune_garbage_collection() -> None:
    """Importing PyTorch and MLflow makes millions of objects, none of which is garbage.

    Searching them while they load, and again on exit, takes a quarter of a short command's time.
    """
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # transformers imports Triton with PyTorch's CUDA build. Triton's objects must be collected, or
    # it prints a screen of "nanobind: leaked".
    if "triton" not in sys.modules:
        gc.freeze()
