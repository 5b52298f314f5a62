"""Erasing posts from the desk's database and from the snapshots of its log."""

from mmic.domain.desk_log import Erasure
from mmic.project import Project
from mmic.services.desk_sync import sync_desk
from mmic.services.raw_store import RawStoreChange
from mmic.storage.desk_database import open_transaction
from mmic.storage.desk_log import erase_records
from mmic.storage.desk_snapshots import erase_from_snapshots, read_snapshots


def stage_snapshot_erasure(change: RawStoreChange, erasure: Erasure) -> None:
    records = read_snapshots(change.get_desk_snapshots())
    if any(erasure.apply_to(record) != record for record in records):
        erase_from_snapshots(change.stage_desk_snapshots(), erasure)


def erase_from_database(project: Project, erasure: Erasure) -> None:
    """Apply `erasure` to the log, and drop the cards and quotations of posts that are gone.

    Call it after the raw data and the snapshots have lost the posts.
    """
    if project.desk.exists():
        with open_transaction(project) as database:
            erase_records(database, erasure)
        sync_desk(project, force=True)
