"""The one record that every reader yields."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from mmic.files import replacing

MISINFORMATION, NOT_MISINFORMATION = "misinformation", "not misinformation"
TAKEN_BACK, UNDECIDED = "taken back", "undecided"
MAX_TEXT_LENGTH = 100_000
MAX_ATTACHMENTS = 50
TOO_LONG = f"its text is over the limit of {MAX_TEXT_LENGTH:,} characters"

# By number of classes: the column that holds the label, and what its values mean.
LABEL_COLUMNS = {2: "label", 3: "label_3", 6: "label_6"}
CLASS_NAMES = {
    2: [NOT_MISINFORMATION, MISINFORMATION],
    3: ["true", "fake with true text", "fake with false text"],
    6: ["true", "satire", "false connection", "imposter", "manipulated", "misleading"],
}

TEXT_FIELDS = [
    "id",
    "text",
    "platform",
    "language",
    "group",  # posts that the source knows to belong together
    "topics",  # what the post was reported for, joined by commas
    "notes",  # what could not be used, such as a missing attachment
    "details",  # of a fact-check, as JSON: its title, rating and so on
    "no_verdict",  # TAKEN_BACK or UNDECIDED; unlike a blank, either undoes an earlier verdict
]
FLAGS = ["closed", "replaces"]  # a row that `replaces` is another message under an old id
FIELDS = [*TEXT_FIELDS, "images", "date", *FLAGS, *LABEL_COLUMNS.values()]


def as_posts(fields: pd.DataFrame) -> pd.DataFrame:
    """Complete a reader's columns to the full record, with the same types from every reader."""
    posts = fields.reindex(columns=FIELDS)
    return posts.assign(
        **{name: posts[name].astype("str").fillna("") for name in TEXT_FIELDS},
        **{name: posts[name].astype("Int8") for name in LABEL_COLUMNS.values()},
        images=column_of_lists(fields.get("images", [[]] * len(posts)), posts.index),
        date=pd.to_datetime(posts["date"], utc=True).dt.as_unit("ms"),
        **{name: posts[name].astype("boolean") for name in FLAGS},
    )


def column_of_lists(lists: Iterable[Iterable[object]], index: pd.Index) -> pd.Series:
    return pd.Series([list(items) for items in lists], index=index, dtype=object)


def with_notes(posts: pd.DataFrame, notes: Iterable[Iterable[str]]) -> pd.DataFrame:
    joined = [
        "; ".join(filter(None, [old, *new])) for old, new in zip(posts["notes"], notes, strict=True)
    ]
    return posts.assign(notes=pd.Series(joined, index=posts.index, dtype="str"))


def picture_keys(posts: pd.DataFrame, column: str = "images") -> list[str]:
    """Each picture of the posts, once."""
    return list(dict.fromkeys(key for keys in posts[column] for key in keys))


def as_text(posts: pd.DataFrame) -> pd.DataFrame:
    """The record's fields in a form that can be compared and hashed."""
    plain = posts[FIELDS].assign(images=posts["images"].map(",".join)).reset_index(drop=True)
    return plain.astype("str").fillna("")


def same_posts(posts: pd.DataFrame, others: pd.DataFrame) -> bool:
    return len(posts) == len(others) and (posts is others or as_text(posts).equals(as_text(others)))


def write_posts(posts: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        posts.to_parquet(draft, index=False)


def read_posts(path: Path) -> pd.DataFrame:
    posts = pd.read_parquet(path)
    return posts.assign(images=column_of_lists(posts["images"], posts.index))
