"""Moving what reviewers did into the raw data, which DVC versions and pushes."""

import pandas as pd

from mmic.dataset.intake import find_pending_entries, ingest_entries
from mmic.dataset.stored import open_source, read_log_entries
from mmic.domain.desk_log import LogRecord, split_post_key
from mmic.presentation.intake import Message
from mmic.project import DEMO_SOURCES, Project
from mmic.services.add import stage_rows, summarize_intake
from mmic.services.desk_sync import has_desk, sync_desk
from mmic.services.raw_store import RawStoreChange, change_raw_store
from mmic.settings import Source
from mmic.sources.posts import as_posts
from mmic.sources.reading import EXPORT
from mmic.storage.desk_database import connect_database, open_transaction
from mmic.storage.desk_log import read_records
from mmic.storage.desk_snapshots import find_unsaved_records, write_snapshot
from mmic.storage.desk_views import count_conflicts

KEPT_SOURCE = "kept-at-desk"


def has_pending_changes(project: Project) -> bool:
    """Return whether the desk holds a complaint or a log record that the raw data lacks."""
    if not project.desk.exists():
        return False
    with connect_database(project) as database:
        if database.execute("SELECT 1 FROM kept").fetchone():
            return True
    return bool(_find_unsaved_records(project) or _find_pending_entries(project))


def ingest_desk(project: Project) -> list[Message]:
    """Store the desk's new rulings as one batch a source, and its log as a snapshot.

    Both go into one transaction, so every ruling in the training data is in a snapshot too.
    """
    if not has_desk(project):
        return []
    messages = ingest_kept_complaints(project)
    project = Project(project.root)
    if project.is_demo:
        return messages
    sync_desk(project)
    if has_pending_changes(project):
        with change_raw_store(project) as change:
            # The entries are read first, so the snapshot holds at least those.
            for name, entries in _find_pending_entries(change.project).items():
                number = change.get_next_batch_number()
                intake = ingest_entries(entries, change.stage_source(name), number)
                for message in summarize_intake(change, name, intake):
                    messages.append(Message(f"From the desk: {message.text}", message.post_ids))
            if record_count := stage_snapshot(change):
                messages.append(Message(f"Saved {record_count:,} records of the desk's history."))
    with connect_database(project) as database:
        if conflict_count := count_conflicts(database):
            messages.append(
                Message(
                    f"The desk and an export disagree on {conflict_count:,} posts. "
                    "The later verdict stands until a reviewer settles it under History."
                )
            )
    return messages


def stage_snapshot(change: RawStoreChange) -> int:
    """Stage the log records that no snapshot holds yet, and return their number."""
    records = _find_unsaved_records(change.project)
    if records:
        write_snapshot(change.stage_desk_snapshots(), records)
    return len(records)


def ingest_kept_complaints(project: Project) -> list[Message]:
    """Move the complaints that reviewers kept in "Check one now" into `KEPT_SOURCE`."""
    with connect_database(project) as database:
        posts = pd.read_sql("SELECT id, time AS date, text FROM kept", database)
        query = "SELECT data FROM kept_files WHERE id = ? ORDER BY rowid"
        posts["images"] = [
            [data for (data,) in database.execute(query, [post_id])] for post_id in posts["id"]
        ]
    if posts.empty:
        return []
    rows = as_posts(posts).assign(kind=EXPORT, place="the desk")
    with change_raw_store(project) as change:
        messages = stage_rows(change, KEPT_SOURCE, Source(format="table", local=True), rows)
    with open_transaction(project) as database:
        for table in ("kept", "kept_files"):
            query = f"DELETE FROM {table} WHERE id = ?"
            database.executemany(query, [(post_id,) for post_id in posts["id"]])
    return messages


def _find_pending_entries(project: Project) -> dict[str, pd.DataFrame]:
    pending_entries = {}
    for name, log_entries in read_log_entries(project).items():
        if name in project.settings.ingest.sources:
            entries = find_pending_entries(open_source(project, name).read_history(), log_entries)
            if len(entries):
                pending_entries[name] = entries
    return pending_entries


def _find_unsaved_records(project: Project) -> list[LogRecord]:
    with connect_database(project) as database:
        records = read_records(database).values()
    real_records = [
        record
        for record in records
        if not any(split_post_key(post.key)[0] in DEMO_SOURCES for post in record.posts)
    ]
    return find_unsaved_records(project.desk_snapshots, real_records)
