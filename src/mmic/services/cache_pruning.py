"""Deleting superseded versions of reproducible stage outputs from DVC's local cache.

`dvc gc` deletes all that it cannot prove to be in use, which includes raw data that was never
committed. This deletes only objects that the project's dvc.lock has named as a stage's output.
"""

from collections.abc import Mapping
from pathlib import Path

from mmic.adapters.commands import ToolError, git, is_busy
from mmic.adapters.dvc_cache import LISTING_SUFFIX, open_cache
from mmic.adapters.dvc_lock import LOCKFILE, parse_object_ids, read_object_ids
from mmic.files import write_text
from mmic.project import Project

# Not `register`, whose output is the record of champions, nor any stage that a user has added.
REPRODUCIBLE_STAGES = frozenset(
    {
        "ingest",
        "filter",
        "scan",
        "index",
        "split",
        "features",
        "train",
        "evaluate",
        "study",
        "report",
    }
)
# Each entry of these refs' reflogs is a stash or a queued experiment.
STASH_SUFFIXES = ("/stash", "/celery/failed")


def record_outputs(project: Project) -> None:
    """Record the current outputs, so that they can be pruned even if they are never committed."""
    _record_object_ids(project, read_object_ids(project.root))


def prune_cache(project: Project) -> None:
    """Delete the recorded outputs that are no longer in use, unless the cache is shared or busy."""
    cache = open_cache(project.root)
    if not cache.is_private_to(project.root) or is_busy(project.root):
        return
    _record_committed_outputs(project)
    journal = _get_journal_directory(project)
    used_ids = _find_used_ids(project.root)
    superseded_ids = {path.name for path in journal.glob("*")} - used_ids
    if not superseded_ids:
        return
    # Every other listing protects its files: the registry, for one, holds copies of data/models.
    protected_ids = set()
    for object_id in used_ids | (cache.list_listing_ids() - superseded_ids):
        protected_ids |= cache.expand_id(object_id)
    for superseded_id in superseded_ids:
        unused_ids = cache.expand_id(superseded_id) - protected_ids
        # The listing goes last, so that an interrupted run can find its files again.
        for object_id in sorted(unused_ids, key=lambda name: name.endswith(LISTING_SUFFIX)):
            cache.delete_object(object_id)
        (journal / superseded_id).unlink()


def _get_journal_directory(project: Project) -> Path:
    """It has an empty file for each version of an output, named by object id."""
    return project.work / "stage-outputs/objects"


def _record_object_ids(project: Project, object_ids: Mapping[tuple[str, str], str]) -> None:
    journal = _get_journal_directory(project)
    journal.mkdir(parents=True, exist_ok=True)
    for (stage, _), object_id in object_ids.items():
        if stage in REPRODUCIBLE_STAGES:
            (journal / object_id).touch()


def _record_committed_outputs(project: Project) -> None:
    """Record the outputs in each commit of the lockfile that no earlier call has read."""
    cursor = _get_journal_directory(project).with_name("last-commit")
    excluded = [f"^{cursor.read_text()}"] if cursor.exists() else []
    head = git(project.root, "rev-parse", "HEAD").strip()
    commits = git(project.root, "rev-list", "--ignore-missing", head, *excluded, "--", LOCKFILE)
    for commit in commits.split():
        _record_object_ids(project, _read_committed_ids(project.root, commit))
    write_text(cursor, head)


def _find_used_ids(root: Path) -> set[str]:
    """Return the outputs of the workspace, and of every branch, tag, stash and experiment."""
    commits = {"HEAD"}
    for line in git(root, "for-each-ref", "--format=%(objectname) %(refname)").splitlines():
        commit, _, ref = line.partition(" ")
        commits.add(commit)
        if ref.endswith(STASH_SUFFIXES):
            commits.update(git(root, "rev-list", "--walk-reflogs", ref).split())
    used_ids = set(read_object_ids(root).values())
    for commit in commits:
        used_ids.update(_read_committed_ids(root, commit).values())
    for pattern in ("*", "standalone/*"):  # the working copies of running experiments
        for directory in root.glob(f".dvc/tmp/exps/{pattern}/"):
            used_ids.update(read_object_ids(directory).values())
    return used_ids


def _read_committed_ids(root: Path, commit: str) -> dict[tuple[str, str], str]:
    try:
        return parse_object_ids(git(root, "show", f"{commit}:./{LOCKFILE}"))
    except ToolError:  # the commit has no lockfile
        return {}
