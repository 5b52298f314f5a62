"""A takedown: erasing every copy of a post that the project holds, and nothing else."""

import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from mmic.adapters.commands import commit, dvc, is_busy, run
from mmic.adapters.dvc_lock import LOCKFILE
from mmic.dataset.traces import Traces
from mmic.dataset.withdrawal import withdraw_messages, withdraw_posts
from mmic.errors import Busy, MmicError
from mmic.features.store import stores_in
from mmic.files import delete, write_text
from mmic.project import Project
from mmic.project_files import require_current
from mmic.services.desk_erasure import erase_from_database, stage_snapshot_erasure
from mmic.services.desk_ingest import ingest_desk
from mmic.services.purge_inbox import InboxErasure, apply_inbox_erasure, plan_inbox_erasure
from mmic.services.purge_search import PurgePlan, list_stage_tables, plan_purge
from mmic.services.raw_store import change_raw_store, get_cache_directory
from mmic.sources.erasure.matching import MIN_QUERY_LENGTH

LOCK_TIMEOUT_SECONDS = 5  # The desk's worker holds the lock for a moment.
MAX_PREVIEWS = 20
INBOX = "data/inbox"


def purge(project: Project, query: str, confirm: Callable[[list[str]], object]) -> list[str]:
    """Erase the posts that `query` names, after finishing any purge that was interrupted.

    Args:
        project: The project to erase from.
        query: A post's id, SOURCE/ID, or some words of its text or attachments.
        confirm: Called with a list of what will be erased. It raises to cancel the purge.
    """
    require_current(project.root)
    if is_busy(project.root):
        raise Busy
    try:
        # A scheduled run would move the inbox's files, and write the post into the queue again.
        with FileLock(project.schedule_lock, timeout=LOCK_TIMEOUT_SECONDS):
            return _run_purge(project, query, confirm)
    except Timeout:
        raise Busy from None


def _run_purge(project: Project, query: str, confirm: Callable[[list[str]], object]) -> list[str]:
    messages = []
    cache_directory = get_cache_directory(project)
    if project.purge_journal.exists():
        plan = PurgePlan.model_validate_json(project.purge_journal.read_bytes())
        messages = _apply_plan(project, plan, _plan_inbox(project, plan), cache_directory)
        messages.insert(0, "Finished a purge that had been interrupted.")
    ingest_desk(project)  # so that a complaint which was kept there is found too
    project = Project(project.root)
    plan = plan_purge(project, query, cache_directory)
    inbox_erasure = _plan_inbox(project, plan)
    if not (plan.previews or inbox_erasure.edits or inbox_erasure.uneditable_paths):
        if messages:
            return messages
        raise MmicError(
            f'No post has the id or the words "{query}". Words need {MIN_QUERY_LENGTH} letters.'
            + "".join(f"\n{warning}" for warning in _describe_unsearched(inbox_erasure))
        )
    confirm(["This erases, for good:", *_describe_plan(plan, inbox_erasure)])
    write_text(project.purge_journal, plan.model_dump_json())
    return _apply_plan(project, plan, inbox_erasure, cache_directory)


def _plan_inbox(project: Project, plan: PurgePlan) -> InboxErasure:
    traces = plan.traces
    return plan_inbox_erasure(
        project.inbox, traces.matcher, traces.attachment_keys, plan.kept_attachment_keys
    )


def _apply_plan(
    project: Project, plan: PurgePlan, inbox_erasure: InboxErasure, cache_directory: Path
) -> list[str]:
    """Run every step, each of which can be repeated. The journal is deleted last."""
    erasure = plan.traces.build_erasure()
    with change_raw_store(project) as change:
        for name in plan.withdrawn_ids.keys() & change.settings.ingest.sources.keys():
            withdraw_posts(change.stage_source(name), plan.withdrawn_ids[name])
        for name in plan.replaced_messages.keys() & change.settings.ingest.sources.keys():
            batch_ranges = {
                post_id: [range(*bounds) for bounds in all_bounds]
                for post_id, all_bounds in plan.replaced_messages[name].items()
            }
            withdraw_messages(change.stage_source(name), batch_ranges)
        stage_snapshot_erasure(change, erasure)
    erase_from_database(project, erasure)
    apply_inbox_erasure(project.inbox, inbox_erasure)
    _erase_derived_files(project, plan.traces)
    temporary_files = [
        *cache_directory.rglob("*.tmp"),
        *project.raw.rglob(".*.partial"),
        *project.inbox.rglob(".*.partial"),
        *project.work.glob(".*.partial"),
    ]
    for path in temporary_files:
        delete(path)
    _publish_raw_data(project)
    run(project.root, sys.executable, "-m", "tasks.purge", input=plan.traces.model_dump_json())
    _publish_lockfile(project)
    project.purge_journal.unlink()
    messages = [
        "Erased from the data, its older versions, the features, the desk, the inbox and DVC's "
        "remotes.",
        *_describe_unsearched(inbox_erasure),
        *_describe_copies(plan),
        "Run `dvc repro` to train without it. Do the same in every other clone of the project.",
    ]
    if inbox_erasure.uneditable_paths:
        paths = ", ".join(f"{INBOX}/{path}" for path in inbox_erasure.uneditable_paths)
        raise MmicError(
            f"The post is still in {paths}, in a format or a part that mmic cannot edit. "
            "Remove it there by hand.\nEvery other copy was erased."
        )
    return messages


def _publish_raw_data(project: Project) -> None:
    """The remotes get the other posts' new files before they lose the old ones."""
    commit(project.root, "Erase a post", ["data/raw"])
    pointers = [str(path.relative_to(project.root)) for path in project.raw.glob("*.dvc")]
    if not pointers:
        return
    for line in dvc(project.root, "config", "--list").splitlines():
        key = line.partition("=")[0]
        if key.startswith("remote.") and key.endswith(".url"):
            remote_name = key.removeprefix("remote.").removesuffix(".url")
            dvc(project.root, "push", "--remote", remote_name, *pointers)


def _publish_lockfile(project: Project) -> None:
    """Mark the stages whose outputs were erased as pending, so that a clone can still pull."""
    run(project.root, sys.executable, "-m", "tasks.lockfile")
    commit(project.root, "Mark erased stage outputs as pending", [LOCKFILE])
    if "core.remote=" in dvc(project.root, "config", "--list"):
        dvc(project.root, "push")


def _erase_derived_files(project: Project, traces: Traces) -> None:
    for path in list_stage_tables(project):
        with path.open("rb") as file:
            holds_post = traces.are_in(file)
        if holds_post:
            path.unlink()
    for root in (*project.caches, project.work):
        for store in stores_in(root):
            store.forget(traces.store_keys)
    work_caches = [cache for cache in project.caches if cache.parent == project.work]
    reports = (project.reports.glob(name) for name in ("queue.*", "test", "evaluation-*"))
    for path in chain(work_caches, *reports):
        delete(path)


def _describe_plan(plan: PurgePlan, inbox_erasure: InboxErasure) -> list[str]:
    lines = plan.previews[:MAX_PREVIEWS]
    if len(plan.previews) > MAX_PREVIEWS:
        lines.append(f"and {len(plan.previews) - MAX_PREVIEWS:,} more posts")
    for path, content in inbox_erasure.edits.items():
        if content is None:
            lines.append(f"the attachment {INBOX}/{path}")
        else:
            lines.append(f"{inbox_erasure.match_counts[path]:,} of the entries in {INBOX}/{path}")
    return [f"  {line}" for line in lines]


def _describe_copies(plan: PurgePlan) -> list[str]:
    if not plan.copy_keys:
        return []
    return [
        f"WARNING: {len(plan.copy_keys):,} other posts have the same text, and were kept "
        f"({', '.join(plan.copy_keys[:MAX_PREVIEWS])}). To erase them too, purge by its words."
    ]


def _describe_unsearched(inbox_erasure: InboxErasure) -> list[str]:
    return [
        f"WARNING: {INBOX}/{path} could not be opened, and may still hold the post."
        for path in sorted(inbox_erasure.unsearched_paths)
    ]
