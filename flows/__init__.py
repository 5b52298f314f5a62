"""Prefect flows: one for each stage, and the scheduled ones."""

from pathlib import Path

from mmic.errors import exit_on_error
from mmic.project_files import require_current
from mmic.startup import set_library_switches

STAGES = ["ingest", "filter", "scan", "index", "split", "features", "train", "evaluate", "register"]
STAGES += ["study", "report"]

# Here, because Prefect's worker imports a flow without running `__main__`.
set_library_switches()
with exit_on_error():
    require_current(Path(__file__).parents[1])
