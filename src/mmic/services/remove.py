"""Withdrawing a source, a batch or some posts."""

from mmic.dataset.raw import Origin, RawSource
from mmic.dataset.withdrawal import withdraw_batch, withdraw_posts
from mmic.domain.desk_log import Erasure, make_post_key
from mmic.errors import MmicError
from mmic.files import delete
from mmic.project import Project
from mmic.services.desk_erasure import erase_from_database, stage_snapshot_erasure
from mmic.services.desk_ingest import stage_snapshot
from mmic.services.desk_sync import has_desk, sync_desk
from mmic.services.raw_store import change_raw_store
from mmic.services.rulings import undo_rulings_at
from mmic.storage.desk_database import connect_database
from mmic.storage.desk_log import read_entries

REVIEWER = "mmic remove"


def remove(project: Project, name: str, ids: list[str], batch: int | None) -> list[str]:
    """Withdraw `ids` or `batch` from the source `name` or, with neither, the whole source."""
    sources = project.settings.ingest.sources
    if name not in sources:
        raise MmicError(f'There is no source "{name}" (there are: {", ".join(sources) or "none"}).')
    messages = []
    with change_raw_store(project) as change:
        source = change.stage_source(name)
        old_ids = set(source.rows()["id"])
        desk_batch_ids, ruling_times = _find_batch_rulings(project, source, batch)
        if batch is not None:
            messages += _remove_batch(source, batch)
        if ids:
            withdraw_posts(source, ids)
        if not ids and batch is None:
            _remove_all_batches(source)
            change.list_source(name, None)
        removed_ids = (old_ids - set(source.rows()["id"])) | set(ids)
        removed_keys = {make_post_key(name, post_id) for post_id in removed_ids}
        erasure = Erasure(lambda post: post.key in removed_keys)
        if ruling_times:
            # Without a saved undo, a kill, a clone or a restored desk would bring them back.
            post_keys = {make_post_key(name, post_id) for post_id in desk_batch_ids}
            undo_rulings_at(project, REVIEWER, ruling_times, post_keys)
            stage_snapshot(change)
        stage_snapshot_erasure(change, erasure)
    erase_from_database(project, erasure)
    return [
        "Withdrawn. Run `dvc repro` to train without it.",
        *messages,
        "Older versions of the data still hold it. `mmic purge` erases a post from those too.",
    ]


def _find_batch_rulings(
    project: Project, source: RawSource, batch_number: int | None
) -> tuple[set[str], set[str]]:
    """Return the post ids and the ruling times in `batch_number`, if it came from the desk."""
    if batch_number is None or batch_number not in source.batches or not has_desk(project):
        return set(), set()
    batch = source.batch(batch_number)
    if batch.origin not in (Origin.DESK, Origin.DESK_WITHOUT_ENTRIES):
        return set(), set()
    sync_desk(project)
    post_ids = set(batch.export["id"])
    if batch.entries is not None:
        return post_ids, set(batch.entries["time"])
    with connect_database(project) as database:
        times = {entry.time for entries in read_entries(database).values() for entry in entries}
    return post_ids, {time for time in times if time[:19] <= batch.about["added"][:19]}


def _remove_all_batches(source: RawSource) -> None:
    """The list of withdrawn posts outlives its source, in case that is added again."""
    for directory in source.batches.values():
        delete(directory)


def _remove_batch(source: RawSource, batch_number: int) -> list[str]:
    is_format_1 = batch_number in source.batches and "content" not in source.about(batch_number)
    _, *copy_numbers = withdraw_batch(source, batch_number)
    messages = [
        f"Batch {number} was the same export, and is withdrawn too." for number in copy_numbers
    ]
    if is_format_1:
        messages.append(
            "An earlier release stored that batch, and did not note which of its posts later "
            "exports repeated. If your exports are cumulative, add the latest again."
        )
    return messages
