"""Rows with one id, in one export or in several, become one post."""

from enum import IntEnum
from itertools import starmap

import pandas as pd

from mmic.errors import MmicError
from mmic.media.text import clean_text, wording
from mmic.media.words import empty_words
from mmic.sources.posts import FIELDS, as_text, column_of_lists

KEPT_IF_BLANK = ["text", "platform", "language", "group", "topics", "details"]
NONE = -1  # stands for a verdict that was undone, which a missing value would not outlast


def refuse_conflicts(rows: pd.DataFrame) -> None:
    """Within one export, an id may repeat only if its rows agree."""
    repeated = rows[rows["id"].duplicated(keep=False)]
    for field, what in (("label", "verdicts"), ("text", "texts")):
        stated = repeated[repeated[field].notna() & (repeated[field].astype("str") != "")]
        variants = stated.drop_duplicates(["id", field])
        if (clash := variants[variants["id"].duplicated()]).empty:
            continue
        second = clash.iloc[0]
        first = variants[variants["id"] == second["id"]].iloc[0]
        raise MmicError(
            f'{second["place"]}: id "{second["id"]}" has two {what}, here and in '
            f"{first['place']}.\nKeep the right row, or give each post an id of its own."
        )


def merge_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """One row an id, in order of first appearance. The latest value counts, unless it is blank.

    Attachments add up, so an export made without its files loses no picture.
    """
    repeats = rows["id"].duplicated(keep=False)
    if not repeats.any():
        return rows.reset_index(drop=True)
    versions = _since_replaced(rows[repeats].reset_index(drop=True))
    verdicts = encode_verdicts(versions)
    stated = versions.assign(
        **{field: versions[field].mask(versions[field] == "") for field in KEPT_IF_BLANK},
        label=verdicts,
        no_verdict=versions["no_verdict"].mask(verdicts.isna()),
    )
    blanks = dict.fromkeys([*KEPT_IF_BLANK, "no_verdict"], "")
    merged = stated.groupby("id", sort=False).last().fillna(blanks)
    merged["label"] = merged["label"].replace(NONE, pd.NA)
    images: dict[str, dict[str, None]] = {}
    for id, keys in zip(versions["id"], versions["images"], strict=True):
        images.setdefault(id, {}).update(dict.fromkeys(keys))
    merged["images"] = column_of_lists((images[id] for id in merged.index), merged.index)
    pictured = versions[versions["images"].map(len) > 0]
    merged.update(pictured.groupby("id")["notes"].last())
    posts = pd.concat([rows[~repeats].set_index("id"), merged])
    return posts.loc[rows["id"].drop_duplicates()].reset_index()[rows.columns]


def encode_verdicts(rows: pd.DataFrame) -> pd.Series:
    """Return each row's label, NONE if it states that there is no verdict, or NA if it is blank."""
    return rows["label"].mask(rows["no_verdict"] != "", NONE)


def _since_replaced(rows: pd.DataFrame) -> pd.DataFrame:
    message = rows["replaces"].fillna(False).astype(int).groupby(rows["id"]).cumsum()
    return rows[message == message.groupby(rows["id"]).transform("max")]


def changes(stored: pd.DataFrame, export: pd.DataFrame) -> pd.DataFrame:
    """The rows of an export that would add a post or alter one."""
    before = stored.loc[stored["id"].isin(export["id"]), FIELDS]
    if before.empty:
        return export
    known = export["id"].isin(before["id"])
    after = merge_rows(pd.concat([before, export.loc[known, FIELDS]]))
    same = (as_text(before) == as_text(after)).all(axis=1)
    return export[~export["id"].isin(after.loc[same, "id"])]


def current_posts(rows: pd.DataFrame) -> pd.DataFrame:
    """A source's posts as they stand, each with the batch and class it was first ruled in.

    Splits are balanced on that first ruling, so that a corrected verdict moves no post.
    `latest_batch` brought the verdict that now holds or, if there is none, the post.
    """
    first = rows[rows["label"].notna()].drop_duplicates("id").set_index("id")
    ruled = rows.assign(label=encode_verdicts(rows)).dropna(subset="label")
    changed = ruled["label"].ne(ruled.groupby("id")["label"].shift()).fillna(True)
    turns = pd.concat([rows.drop_duplicates("id"), ruled[changed]])
    posts = merge_rows(rows)
    finest = first["label_6"].fillna(first["label"])
    return posts.assign(
        batch=posts["id"].map(first["batch"]).fillna(posts["batch"]).astype("int64"),
        latest_batch=posts["id"].map(turns.groupby("id")["batch"].max()).astype("int64"),
        stratum=posts["id"].map(finest).astype("Int8"),
    )


class Change(IntEnum):
    """How far a row's message is from the one stored under its id."""

    NONE = 0
    CAPTION = 1  # other words beside the same picture
    EDITED = 2
    REPLACED = 3  # nothing of the old message is left


def _change(text: str, before: str, pictures: list[str], earlier: list[str]) -> Change:
    reworded = text not in ("", before) and wording(text) != wording(before)
    if not set(pictures).isdisjoint(earlier):
        return Change.CAPTION if reworded and before else Change.NONE
    new_picture = bool(pictures and earlier)
    if not (new_picture or (reworded and (before or earlier))):
        return Change.NONE
    words, old_words = (set(clean_text(each).split()) - empty_words() for each in (text, before))
    related = 2 * len(words & old_words) > min(len(words), len(old_words))
    # A blank cell replaces nothing, and text may be a transcript of the stored picture.
    is_partial = not (text if old_words else new_picture or before)
    return Change.EDITED if related or is_partial else Change.REPLACED


def message_changes(stored: pd.DataFrame, export: pd.DataFrame) -> pd.Series:
    """The Change of each id that both have."""
    both = export.merge(stored, on="id", suffixes=("", "_before")).set_index("id")
    versions = both[["text", "text_before", "images", "images_before"]]
    return pd.Series(starmap(_change, versions.to_numpy()), versions.index, dtype=int)
