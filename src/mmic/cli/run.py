"""Running a flow now."""

import json
import sys

from mmic.adapters import commands
from mmic.project import Project
from mmic.project_files import require_current

UNCHANGED = {"check": ["always changed"]}


def run_flow(project: Project, flow: str) -> None:
    require_current(project.root)
    if flow == "pipeline" and _is_up_to_date(project):
        print("Nothing has changed, so there is nothing to run.")
    else:
        commands.run(project.root, sys.executable, "-m", "flows", flow, quiet=False)


def _is_up_to_date(project: Project) -> bool:
    """Starting Prefect takes several times as long as finding this out."""
    if not (project.root / "dvc.lock").exists() or _has_news_from_desk(project):
        return False
    try:
        commands.run(project.root, sys.executable, "-m", "flows", "check")
        return bool(json.loads(commands.dvc(project.root, "status", "--json")) == UNCHANGED)
    except commands.ToolError:  # the run itself will say what is wrong
        return False


def _has_news_from_desk(project: Project) -> bool:
    if not project.desk.exists():
        return False

    from mmic.services.desk_ingest import has_pending_changes  # slow to import

    return has_pending_changes(project)
