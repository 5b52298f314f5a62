"""Adding an export, a correction file or the desk's rulings to a stored source."""

from dataclasses import dataclass, replace

import pandas as pd

from mmic.dataset.filter import is_undecided
from mmic.dataset.merge import Change, encode_verdicts, merge_rows, refuse_conflicts
from mmic.dataset.raw import (
    ENTRY_COLUMNS,
    Batch,
    Origin,
    RawSource,
    SourceHistory,
    StoredPictures,
    next_batch,
)
from mmic.dataset.revisions import find_revisions
from mmic.dataset.verdicts import EntriesById, combine_entries, resolve_posts
from mmic.domain.desk_log import get_timestamp
from mmic.errors import MmicError, OptionError
from mmic.files import digest
from mmic.media.images import ReadPicture
from mmic.media.text import remove_redaction_markers
from mmic.sources.attachments import key_attachments
from mmic.sources.posts import FIELDS, as_posts, as_text, picture_keys
from mmic.sources.reading import CORRECTIONS


@dataclass(frozen=True)
class Intake:
    """What one file, or the desk, brought to a source.

    Attributes:
        posts: Its posts, without those that were withdrawn earlier.
        batch: The number of the new batch, or None if the file had been added before.
        overruled_ids: The posts whose label changed.
        taken_back_ids: The posts that had a label, and now have none.
        reworded_ids: The posts whose message changed.
    """

    posts: pd.DataFrame
    batch: int | None
    new_count: int
    updated_count: int
    overruled_ids: list[str]
    taken_back_ids: list[str]
    reworded_ids: list[str]
    withdrawn_count: int


def ingest_rows(
    rows: pd.DataFrame,
    source: RawSource,
    min_batch_number: int = 1,
    log_entries: EntriesById | None = None,
) -> Intake:
    """Store the `rows` of one file as a batch. Nothing is written unless all are valid.

    A file that changes nothing is stored too, since it matters if an earlier batch is withdrawn.

    Args:
        rows: The result of `read_labelled`.
        source: The source to add to.
        min_batch_number: The lowest number that no other source has used.
        log_entries: The desk's entries by post id, which a correction can overrule.
    """
    refuse_conflicts(rows)
    keyed_rows, read_attachment = key_attachments(rows[FIELDS])
    export = merge_rows(keyed_rows)
    _refuse_withdrawn_export(export, source)
    posts = export[~source.find_withdrawn_rows(export)]

    origin = Origin.CORRECTION if (rows["kind"] == CORRECTIONS).all() else Origin.EXPORT
    history = source.read_history().select_posts(posts["id"])
    revisions = find_revisions(history.rows, posts, origin)
    _refuse_other_data_set(revisions.message_changes, source)
    number = max(next_batch(source.folder.parent), min_batch_number)
    added_time = get_timestamp()
    known_rows = revisions.rows[revisions.rows["id"].isin(history.rows["id"])]
    new_history = history.append_rows(known_rows, number, origin, added_time)
    verdict_changes = _compare_verdicts(history, new_history, log_entries or {})
    changed_ids = revisions.altered_ids | set(verdict_changes.changed_ids)

    about = {
        "added": added_time,
        "export": _compute_fingerprint(export),
        "content": digest(as_text(export).to_csv(index=False)),
        "corrections": origin == Origin.CORRECTION,
        "repeated": list(rows.loc[rows["id"].duplicated() & rows["id"].isin(posts["id"]), "id"]),
    }
    is_new_statement = origin == Origin.EXPORT and len(revisions.rows) > 0
    is_unseen = len(posts) > 0 and not _is_stored_already(about["content"], source, history)
    should_store = bool(changed_ids) or is_new_statement or is_unseen
    if should_store:
        _write_batch(source, number, Batch(revisions.rows, posts, about), read_attachment)
    new_count = len(posts) - len(revisions.message_changes)
    return Intake(
        posts=posts,
        batch=number if should_store else None,
        new_count=new_count,
        updated_count=len(changed_ids) - new_count,
        overruled_ids=verdict_changes.overruled_ids,
        taken_back_ids=verdict_changes.taken_back_ids,
        reworded_ids=list(revisions.message_changes.index[revisions.message_changes > Change.NONE]),
        withdrawn_count=len(export) - len(posts),
    )


def find_pending_entries(history: SourceHistory, log_entries: EntriesById) -> pd.DataFrame:
    """Return the `log_entries` on stored posts that no batch holds yet, as `ENTRY_COLUMNS`."""
    stored_ids = set(history.rows["id"])
    stored_entries = combine_entries(history, {})
    rows = [
        (post_id, entry.time, entry.rating, entry.content_key)
        for post_id, entries in log_entries.items()
        for entry in entries
        if post_id in stored_ids and entry not in stored_entries.get(post_id, [])
    ]
    entries = pd.DataFrame(rows, columns=ENTRY_COLUMNS, dtype="str")
    return entries.sort_values(["time", "id"], ignore_index=True)


def ingest_entries(entries: pd.DataFrame, source: RawSource, number: int) -> Intake:
    """Store `entries`, a result of `find_pending_entries`, as batch `number` of `source`.

    The batch's rows have the verdicts that result, for the gate and the splits.
    """
    history = source.read_history().select_posts(entries["id"])
    new_history = replace(history, entries=pd.concat([history.entries, entries]))
    posts = as_posts(resolve_posts(new_history, {})[["id", "label", "no_verdict"]])
    fingerprint = digest(entries.to_csv(index=False))
    about = {
        "added": get_timestamp(),
        "export": fingerprint,
        "content": fingerprint,
        "corrections": True,
        "desk": True,
        "repeated": [],
    }
    batch = Batch(posts, posts, about, entries)
    source.write_batch(number, batch, [], StoredPictures())
    verdict_changes = _compare_verdicts(history, new_history, {})
    return Intake(
        posts=posts,
        batch=number,
        new_count=0,
        updated_count=len(verdict_changes.changed_ids),
        overruled_ids=verdict_changes.overruled_ids,
        taken_back_ids=verdict_changes.taken_back_ids,
        reworded_ids=[],
        withdrawn_count=0,
    )


@dataclass(frozen=True)
class _VerdictChanges:
    changed_ids: list[str]
    overruled_ids: list[str]
    taken_back_ids: list[str]


def _compare_verdicts(
    old_history: SourceHistory, new_history: SourceHistory, log_entries: EntriesById
) -> _VerdictChanges:
    """Compare the verdicts in two histories of the same posts."""
    old_posts = resolve_posts(old_history, log_entries).set_index("id")
    new_posts = resolve_posts(new_history, log_entries).set_index("id").reindex(old_posts.index)
    is_changed = encode_verdicts(old_posts).fillna(-1) != encode_verdicts(new_posts).fillna(-1)
    is_changed |= is_undecided(old_posts) != is_undecided(new_posts)
    lost_label = is_changed & old_posts["label"].notna()
    return _VerdictChanges(
        changed_ids=list(old_posts.index[is_changed]),
        overruled_ids=list(old_posts.index[lost_label & new_posts["label"].notna()]),
        taken_back_ids=list(old_posts.index[lost_label & new_posts["label"].isna()]),
    )


def _is_stored_already(content_digest: object, source: RawSource, history: SourceHistory) -> bool:
    """Return whether a batch with `content_digest` was added since its posts last changed."""
    is_from_file = history.rows["origin"].isin([Origin.EXPORT, Origin.CORRECTION])
    last_change = max(history.rows["batch"][is_from_file], default=0)
    return any(
        source.about(number).get("content") == content_digest
        for number in source.batches
        if number >= last_change
    )


def _write_batch(source: RawSource, number: int, batch: Batch, read: ReadPicture) -> None:
    stored_attachments = StoredPictures(source.folder)
    new_keys = [key for key in picture_keys(batch.export) if key not in stored_attachments]
    stored_attachments.close()
    source.write_batch(number, batch, new_keys, read)


def _compute_fingerprint(export: pd.DataFrame) -> str:
    return digest(export[["id", "text", "label"]].to_csv(index=False))


def _refuse_withdrawn_export(export: pd.DataFrame, source: RawSource) -> None:
    withdrawn_fingerprints = source.withdrawn()["exports"]
    if not withdrawn_fingerprints:
        return
    # The texts of format 2 have no redaction markers.
    unmarked_texts = export["text"].map(remove_redaction_markers).str.strip()
    for variant in (export, export.assign(text=unmarked_texts)):
        if _compute_fingerprint(variant) in withdrawn_fingerprints:
            raise MmicError("This export was withdrawn with `mmic remove`. Add a corrected one.")


def _refuse_other_data_set(changes_by_id: pd.Series, source: RawSource) -> None:
    """Two tables that both number their rows from 1 must not overwrite each other."""
    edited_ids = changes_by_id.index[changes_by_id >= Change.EDITED]
    if len(edited_ids) > max(2, len(changes_by_id) / 2):
        raise OptionError(
            f'{len(edited_ids)} ids, such as "{edited_ids[0]}", name other posts in the source '
            f'"{source.folder.name}".',
            option_hint=(
                "If this is another data set, add it with --name NAME, and --local or --non-local."
            ),
            inbox_hint="If this is another data set, give its posts ids that are not in use.",
        )
