"""Taking posts, messages or exports out of a stored source, as if they had never been added."""

import shutil
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from mmic.dataset.raw import (
    Batch,
    Origin,
    RawSource,
    StoredPictures,
    compute_message_key,
)
from mmic.dataset.revisions import find_revisions
from mmic.errors import MmicError
from mmic.files import link_or_copy, replacing
from mmic.sources.posts import picture_keys


def withdraw_posts(source: RawSource, post_ids: list[str]) -> None:
    """Remove every row of `post_ids`, and keep later exports from adding them again."""
    known_ids = set(source.withdrawn()["ids"])
    changed_batches = {}
    for number in source.batches:
        batch = source.batch(number)
        known_ids.update(batch.export["id"])
        if batch.export["id"].isin(post_ids).any():
            changed_batches[number] = _drop_posts(batch, set(post_ids))
    if unknown_ids := set(post_ids) - known_ids:
        raise MmicError(f'"{source.folder.name}" has no post {", ".join(sorted(unknown_ids))}.')
    source.withdraw(ids=post_ids)
    _rewrite_source(source, changed_batches)


def withdraw_messages(source: RawSource, batch_ranges: Mapping[str, list[range]]) -> None:
    """Remove messages that another message under the same id has replaced.

    Args:
        source: The source that holds the messages.
        batch_ranges: By post id, the batches during which each such message was current.
    """
    message_keys: set[str] = set()
    changed_batches = {}
    for number in source.batches:
        post_ids = {
            post_id
            for post_id, ranges in batch_ranges.items()
            if any(number in batch_range for batch_range in ranges)
        }
        batch = source.batch(number)
        rows = batch.export[batch.export["id"].isin(post_ids)]
        if len(rows):
            for post_id, text, attachment_keys in rows[["id", "text", "images"]].to_numpy():
                if text or attachment_keys:
                    message_keys.add(compute_message_key(post_id, text, attachment_keys))
            changed_batches[number] = _drop_posts(batch, post_ids)
    source.withdraw(messages=message_keys)
    _rewrite_source(source, changed_batches)


def withdraw_batch(source: RawSource, batch_number: int) -> list[int]:
    """Remove a batch and its later copies, and apply the batches after it again.

    Returns:
        The numbers of the batches that were removed, starting with `batch_number`.
    """
    if batch_number not in source.batches:
        known_numbers = ", ".join(map(str, source.batches))
        raise MmicError(
            f'"{source.folder.name}" has no batch {batch_number} (it has: {known_numbers}).'
        )
    fingerprint = source.about(batch_number)["export"]
    history = source.read_history()
    history = replace(history, rows=history.rows[history.rows["batch"] < batch_number])
    changed_batches = {}
    for number in [number for number in source.batches if number >= batch_number]:
        batch = source.batch(number)
        if batch.about["export"] == fingerprint:
            batch = _drop_posts(batch, set(batch.export["id"]))
        changed_batches[number] = _replay_batch(batch, history.rows)
        new_rows = changed_batches[number].rows
        history = history.append_rows(new_rows, number, batch.origin, batch.about["added"])
    source.withdraw(exports=[fingerprint])
    _rewrite_source(source, changed_batches)
    return [number for number, batch in changed_batches.items() if batch.export.empty]


def _replay_batch(batch: Batch, stored_rows: pd.DataFrame) -> Batch:
    """Return `batch` with the rows that it stores when it follows `stored_rows`."""
    if batch.origin == Origin.EXPORT:
        return replace(batch, rows=find_revisions(stored_rows, batch.export, batch.origin).rows)
    is_stored = batch.export["id"].isin(stored_rows["id"])
    if batch.origin == Origin.CORRECTION:
        revisions = find_revisions(stored_rows, batch.export[is_stored], batch.origin)
        return replace(batch, rows=revisions.rows)
    batch = _drop_posts(batch, set(batch.export["id"][~is_stored]))
    return replace(batch, rows=batch.export)


def _drop_posts(batch: Batch, post_ids: set[str]) -> Batch:
    repeated_ids = [post_id for post_id in batch.about["repeated"] if post_id not in post_ids]
    entries = batch.entries
    if entries is not None:
        entries = entries[~entries["id"].isin(post_ids)]
    return Batch(
        rows=batch.rows[~batch.rows["id"].isin(post_ids)],
        export=batch.export[~batch.export["id"].isin(post_ids)],
        about=batch.about | {"repeated": repeated_ids},
        entries=entries,
    )


def _rewrite_source(source: RawSource, changed_batches: dict[int, Batch]) -> None:
    """Write `changed_batches`. Each attachment moves to the first batch that still has it."""
    read_attachment = StoredPictures(source.folder)
    written_keys: set[str] = set()
    with replacing(source.folder) as staging_path:
        staging_path.mkdir()
        shutil.copyfile(source.folder / "withdrawn.json", staging_path / "withdrawn.json")
        for number, old_path in source.batches.items():
            batch = changed_batches.get(number) or source.batch(number)
            keys = [key for key in picture_keys(batch.export) if key not in written_keys]
            written_keys.update(keys)
            if number not in changed_batches and set(keys) == read_attachment.keys_in(old_path):
                shutil.copytree(old_path, staging_path / old_path.name, copy_function=link_or_copy)
            elif len(batch.export):
                RawSource(staging_path).write_batch(number, batch, keys, read_attachment)
        read_attachment.close()
