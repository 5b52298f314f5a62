"""Bringing the desk's database in line with the raw data."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import batched

import pandas as pd
from filelock import FileLock

from mmic.dataset.filter import is_awaiting
from mmic.dataset.raw import RawSource, SourceHistory
from mmic.dataset.stored import (
    build_posts,
    list_desk_sources,
    list_stored_sources,
    open_source,
    read_log_entries,
)
from mmic.dataset.verdicts import combine_entries, compute_content_key, replay_exports
from mmic.domain.cards import make_unread_card
from mmic.domain.desk_log import UNDONE, CoveredPost, Erasure, LogRecord, make_post_key
from mmic.domain.verdicts import ExportedPost
from mmic.files import digest_json
from mmic.matching.cards import compute_copy_keys
from mmic.project import Project
from mmic.sources.platforms import platform_name
from mmic.storage import desk_cards
from mmic.storage.desk_cards import Complaint
from mmic.storage.desk_database import (
    connect_database,
    open_transaction,
    read_fact,
    truncate_write_ahead_log,
    write_facts,
)
from mmic.storage.desk_log import erase_records, merge_records
from mmic.storage.desk_snapshots import list_snapshots, read_snapshots

UNKNOWN_REVIEWER = "unknown"
POSTS_PER_TRANSACTION = 200  # so that no ruling waits long for the write lock


def has_desk(project: Project) -> bool:
    """Return whether the project has a desk database, or snapshots from which to restore one."""
    return project.desk.exists() or bool(list_snapshots(project.desk_snapshots))


def compute_data_state(project: Project) -> str:
    """Return a digest that changes with the settings, the raw data or the champion."""
    paths = [project.params, project.registry / "history.json", project.demo_data / "README"]
    for pattern in ("*.dvc", "*/withdrawn.json", "*/[0-9]*/batch.json"):
        paths += sorted(project.raw.glob(pattern))
    paths += list_snapshots(project.desk_snapshots)
    return digest_json([(str(path), path.stat().st_mtime_ns) for path in paths if path.exists()])


def sync_desk(project: Project, *, force: bool = False) -> None:
    """Restore what the desk's log lacks, and update its complaints and their verdicts.

    It returns at once if the database was last synchronized with the present raw data, unless
    `force` is set. The database records that state itself, so an older copy of it is noticed.
    """
    if not force and _is_synchronized(project):
        return
    with FileLock(project.work / "desk-sync.lock"):
        if not force and _is_synchronized(project):
            return
        state = compute_data_state(project)
        project = Project(project.root)
        restore_log(project)
        tables = _update_complaints(project)
        with open_transaction(project) as database:
            desk_cards.invalidate_stale_quotations(database, compute_post_states(tables))
            write_facts(database, synced_state=state)
        truncate_write_ahead_log(project)


def restore_log(project: Project) -> None:
    """Add the records of the snapshots to the log, and drop the posts that were withdrawn."""
    withdrawn_keys = {
        make_post_key(path.parent.name, post_id)
        for path in project.raw.glob("*/withdrawn.json")
        for post_id in RawSource(path.parent).withdrawn()["ids"]
    }
    with open_transaction(project) as database:
        merge_records(database, read_snapshots(project.desk_snapshots))
        erase_records(database, Erasure(lambda post: post.key in withdrawn_keys))


def compute_post_states(tables: list[pd.DataFrame]) -> dict[str, str]:
    """Return by post id a digest of the content and label of the posts in `tables`."""
    states = defaultdict(list)
    for posts in tables:
        for post_id, text, images, label in posts[["id", "text", "images", "label"]].to_numpy():
            states[post_id].append(f"{compute_content_key(text, images)} {label}")
    return {post_id: digest_json(sorted(values)) for post_id, values in states.items()}


def _is_synchronized(project: Project) -> bool:
    with connect_database(project) as database:
        return bool(read_fact(database, "synced_state") == compute_data_state(project))


def _update_complaints(project: Project) -> list[pd.DataFrame]:
    """Update the cache from every source that the desk shows, and return those sources' posts."""
    with connect_database(project) as database:
        cached_complaints = desk_cards.read_complaints(database)
    log_entries = read_log_entries(project)
    desk_sources = list_desk_sources(project)
    stored_keys: set[str] = set()
    tables = []
    for name in list_stored_sources(project):
        if name not in desk_sources and name not in log_entries:
            continue
        history = open_source(project, name).read_history()
        _restore_batch_entries(project, name, history)
        entries = combine_entries(history, log_entries.get(name, {}))
        posts = build_posts(project, name, history, entries)
        posts.index = make_post_key(name, "") + posts["id"]
        posts["day"] = posts["date"].dt.strftime("%Y-%m-%d").fillna(posts["recorded"])
        if name in desk_sources:
            tables.append(posts)
        else:
            posts = posts.assign(closed=True)  # They stay in the history, but not in the queue.
        is_listed = is_awaiting(posts) | posts["id"].isin(entries.keys())
        listed_posts = posts[is_listed | posts.index.isin(cached_complaints.keys())]
        exported_posts = replay_exports(history, entries, listed_posts["id"])
        _save_complaints(project, listed_posts, exported_posts, cached_complaints)
        stored_keys.update(listed_posts.index)
    days = [day for posts in tables for day in posts["day"]]
    with open_transaction(project) as database:
        desk_cards.delete_complaints(database, cached_complaints.keys() - stored_keys)
        write_facts(database, volume=pd.Series(days).value_counts().to_dict())
    return tables


def _save_complaints(
    project: Project,
    posts: pd.DataFrame,
    exported_posts: Mapping[str, ExportedPost],
    cached_complaints: Mapping[str, Complaint | None],
) -> None:
    """Save those of `posts`, indexed by key, that have changed, and recompute all verdicts."""
    rows = posts.assign(copy_key=compute_copy_keys(posts, "images")).itertuples()
    for chunk in batched(rows, POSTS_PER_TRANSACTION):
        with open_transaction(project) as database:
            for post in chunk:
                complaint = Complaint(
                    key=post.Index,
                    content_key=compute_content_key(post.text, post.images),
                    copy_key=post.copy_key,
                    date=post.day,
                    platform=platform_name(post.platform),
                    exported=exported_posts[post.id],
                    is_closed=post.closed is not pd.NA and bool(post.closed),
                )
                if complaint != cached_complaints.get(complaint.key):
                    card = make_unread_card(
                        post.id, post.text, complaint.platform, has_attachments=bool(post.images)
                    )
                    desk_cards.save_complaint(database, complaint, card)
            desk_cards.update_verdicts(database, [post.Index for post in chunk])


def _restore_batch_entries(project: Project, source_name: str, history: SourceHistory) -> None:
    """Log the entries that only a batch still holds, so that a reviewer can undo them."""
    with open_transaction(project) as database:
        logged_times = {time for (time,) in database.execute("SELECT time FROM rulings")}
        lost_entries = history.entries[~history.entries["time"].isin(logged_times)]
        records = []
        for time, entries in lost_entries.groupby("time"):
            posts = tuple(
                CoveredPost(make_post_key(source_name, entry.id), entry.content_key)
                for entry in entries.itertuples()
            )
            action = entries["rating"].iloc[0] or UNDONE
            records.append(LogRecord(str(time), UNKNOWN_REVIEWER, action, posts))
        if records:
            merge_records(database, records)
