"""Which posts can be learnt from, and why the others cannot."""

import pandas as pd

from mmic.media.text import URL, clean_text
from mmic.settings import Filter
from mmic.sources.posts import MISINFORMATION, UNDECIDED

AWAITING = "awaits a verdict"
CLOSED = "closed without a verdict"
AMBIGUOUS = "upheld, but of several types"
EMPTY = "no text and no usable picture"
REPEATED = "repeats the id of an earlier row"
WITHDRAWN = "withdrawn"
NOT_ASSESSED = "not assessed"


def other_topics(posts: pd.DataFrame, settings: Filter) -> pd.Series:
    """What each post was reported for that the model does not judge; empty for most."""
    found = {
        topics: ", ".join(topic for topic in topics.split(",") if topic in settings.drop_topics)
        for topics in posts["topics"].unique()
    }
    return posts["topics"].map(found).astype("str")


def is_off_topic(posts: pd.DataFrame, other: pd.Series) -> pd.Series:
    return (other != "") & ~posts["topics"].str.contains(MISINFORMATION)


def is_empty(posts: pd.DataFrame) -> pd.Series:
    """A link alone is something: it can be matched."""
    is_blank = posts["text"].map(lambda text: not clean_text(text) and not URL.search(text))
    return (posts["images"].map(len) == 0) & (posts["image_text"] == "") & is_blank.astype(bool)


def is_undecided(posts: pd.DataFrame) -> pd.Series:
    return posts["no_verdict"] == UNDECIDED


def is_awaiting(posts: pd.DataFrame) -> pd.Series:
    closed = posts["closed"].fillna(False).astype(bool) | is_undecided(posts)
    return posts["label"].isna() & ~closed


def exclusion_reasons(posts: pd.DataFrame, settings: Filter) -> pd.Series:
    """The reason that each post is left out; empty for those that are used."""
    other = other_topics(posts, settings)
    return pd.Series("", posts.index, dtype="str").case_when(
        [
            (is_off_topic(posts, other), "complaint type: " + other),
            (is_awaiting(posts), AWAITING),
            (posts["label"].isna(), CLOSED),
            # It may have been upheld for its hate speech alone. Dismissed, it is clear.
            ((other != "") & posts["label"].eq(1).fillna(False).astype(bool), AMBIGUOUS),
        ]
    )


def set_aside(posts: pd.DataFrame, reasons: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The posts without a reason, and a line for each of the others."""
    excluded = posts[["source", "id"]].assign(reason=reasons)[reasons != ""]
    return posts[reasons == ""].reset_index(drop=True), excluded


def apply_filter(posts: pd.DataFrame, settings: Filter) -> tuple[pd.DataFrame, pd.DataFrame]:
    return set_aside(posts, exclusion_reasons(posts, settings))


def count_reasons(excluded: pd.DataFrame) -> list[str]:
    counts = excluded.groupby(["source", "reason"]).size().reset_index().itertuples(index=False)
    return [f"{source}: {count:,} left out ({reason})" for source, reason, count in counts]
