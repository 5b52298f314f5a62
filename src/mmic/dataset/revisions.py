"""Choosing the rows of an export that a batch must store."""

from dataclasses import dataclass

import pandas as pd

from mmic.dataset.merge import Change, changes, encode_verdicts, merge_rows, message_changes
from mmic.dataset.raw import Origin
from mmic.sources.posts import FIELDS, TAKEN_BACK


@dataclass(frozen=True)
class Revisions:
    """What an export or a correction file changes.

    Attributes:
        rows: The rows to store.
        altered_ids: The posts that are new, or whose merged fields change.
        message_changes: The `Change` of each post that was stored already, by id.
    """

    rows: pd.DataFrame
    altered_ids: set[str]
    message_changes: pd.Series


def find_revisions(stored_rows: pd.DataFrame, export: pd.DataFrame, origin: Origin) -> Revisions:
    """Compare `export`, which has one row a post, with the `rows` of a `SourceHistory`.

    A verdict was given on one message, so another message under that id does not inherit it.
    Every row of a correction file is stored, because it also overrules earlier rulings.
    """
    is_from_file = stored_rows["origin"].isin([Origin.EXPORT, Origin.CORRECTION])
    file_rows = stored_rows[is_from_file & stored_rows["id"].isin(export["id"])]
    stored_posts = merge_rows(file_rows[FIELDS])
    changes_by_id = message_changes(stored_posts, export)
    row_changes = export["id"].map(changes_by_id).fillna(Change.NONE)
    is_blank = encode_verdicts(export).isna()
    export = export.assign(
        no_verdict=export["no_verdict"].mask(is_blank & (row_changes > Change.NONE), TAKEN_BACK),
        replaces=export["replaces"].mask(row_changes == Change.REPLACED, True),
    )
    is_required = ~is_blank
    if origin == Origin.EXPORT:
        is_repeated = _find_repeated_verdicts(file_rows, export) & (row_changes == Change.NONE)
        corrected_ids = _find_corrected_ids(file_rows)
        export = _clear_verdicts(export, is_repeated & export["id"].isin(corrected_ids))
        # A verdict that is new among the exports is stored even if a correction stated it first.
        is_required &= ~is_repeated
    altered_ids = set(changes(stored_posts, export)["id"])
    rows = export[is_required | export["id"].isin(altered_ids)]
    return Revisions(rows, altered_ids, changes_by_id)


def _find_repeated_verdicts(file_rows: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """Return whether each row of `export` states the verdict that the last export stated."""
    exported_posts = merge_rows(file_rows.loc[file_rows["origin"] == Origin.EXPORT, FIELDS])
    is_repeated = pd.Series(True, export.index)
    previous = exported_posts.set_index("id").reindex(export["id"]).set_axis(export.index)
    is_repeated &= export["label"].fillna(-1) == previous["label"].fillna(-1)
    is_repeated &= export["no_verdict"] == previous["no_verdict"]
    return is_repeated.astype(bool)


def _find_corrected_ids(file_rows: pd.DataFrame) -> pd.Series:
    """Return the ids whose latest stated verdict came from a correction file."""
    latest_rows = file_rows[encode_verdicts(file_rows).notna()].drop_duplicates("id", keep="last")
    return latest_rows["id"][latest_rows["origin"] == Origin.CORRECTION]


def _clear_verdicts(export: pd.DataFrame, mask: pd.Series) -> pd.DataFrame:
    """Blank the verdict and status where `mask` is true, so that they replace nothing."""
    return export.assign(
        label=export["label"].mask(mask),
        no_verdict=export["no_verdict"].mask(mask, ""),
        closed=export["closed"].mask(mask),
    )
