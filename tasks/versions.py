"""What an unattended run may trust in git, and what it leaves there."""

from typing import Any

from prefect import task
from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from mmic.adapters.commands import ToolError, commit, dvc, git
from mmic.adapters.dvc_lock import LOCKFILE
from mmic.errors import MmicError
from mmic.project import Project
from mmic.services.cache_pruning import prune_cache
from mmic.settings import Settings
from tasks.lockfile import repair_lockfile
from tasks.remotes import push_head
from tasks.retries import RETRIES

DEFINITIONS = ["dvc.yaml", "flows", "tasks", "placeholders", "words.yaml", "src"]
POINTERS = ["data/raw", "reports/drift.csv"]
RESULTS = ["params.yaml", "reports/metrics.json"]


@task
def uncommitted(project: Project) -> list[str]:
    """The changes that could be an experiment's. A source added or withdrawn is not one."""
    try:
        text = git(project.root, "show", "HEAD:./params.yaml")
    except ToolError:
        return ["params.yaml"]
    versions = [Settings.model_validate(YAML().load(text) or {}), project.settings]
    shared = set.intersection(*(set(version.ingest.sources) for version in versions))

    def compared(settings: Settings) -> dict[str, Any]:
        roles = {name: settings.ingest.sources[name].local for name in shared}
        return settings.model_dump(by_alias=True, exclude={"real411", "table", "desk"}) | {
            "ingest": roles
        }

    before, now = map(compared, versions)
    status = git(project.root, "status", "--porcelain", "--untracked-files=no", "--", *DEFINITIONS)
    sections = [f"`{name}` in params.yaml" for name in now if now[name] != before[name]]
    return sections + [line[3:] for line in status.splitlines()]


@task(**RETRIES)
def commit_data(project: Project) -> None:
    """Before training, so that the commit which MLflow records has the data that was learnt."""
    commit(project.root, "Take in new data", [*POINTERS, "params.yaml"])


@task(**RETRIES)
def save(project: Project, message: str, with_results: bool) -> list[str]:
    """Commit, prune DVC's local cache, and push all the data that the commit refers to.

    Args:
        project: The project that the scheduled run worked on.
        message: The commit message.
        with_results: Whether the stages succeeded, so that their metrics are committed too.
    """
    has_remote = "core.remote=" in dvc(project.root, "config", "--list")
    paths = [*POINTERS, *RESULTS] if with_results else [*POINTERS]
    # After a failure, the lockfile still describes the stages that did finish.
    commits_lockfile = with_results or _has_committed_settings(project)
    if commits_lockfile:
        repair_lockfile(project.root)
        paths.append(LOCKFILE)
    lines = []
    if commit(project.root, message, paths):
        lines.append("Committed what changed.")
    prune_cache(project)
    if has_remote:
        if commits_lockfile:
            dvc(project.root, "push")
        else:
            push_head(project.root)
        lines.append("Pushed the data to DVC's remote.")
    return lines


def _has_committed_settings(project: Project) -> bool:
    try:
        return not uncommitted.fn(project)
    except MmicError, YAMLError, ValidationError:  # params.yaml is invalid
        return False
