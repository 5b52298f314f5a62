"""The verdict of one post, computed from its exports and the desk's log.

Every time in this module is an ISO 8601 string in UTC, so string order is chronological order.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    """What a verdict means for the queue and for training."""

    NONE = ""
    MISINFORMATION = "misinformation"
    NOT_MISINFORMATION = "not misinformation"
    UNDECIDED = "undecided"


LABEL_BY_OUTCOME = {Outcome.MISINFORMATION: 1, Outcome.NOT_MISINFORMATION: 0}

# The ratings that a reviewer chooses from. The keys are stored strings.
OUTCOME_BY_RATING = {
    "false": Outcome.MISINFORMATION,
    "misleading": Outcome.MISINFORMATION,
    "not misinformation": Outcome.NOT_MISINFORMATION,
    "cannot be decided": Outcome.UNDECIDED,
}


@dataclass(frozen=True)
class ExportedPost:
    """What exports and correction files state about one post.

    Attributes:
        content_keys: Keys of the current content and of the stored versions that differ from it
            only in case, spacing or the kind of punctuation.
        message_time: When the post's current message was first stored.
        outcome: The outcome that these files last stated.
        outcome_time: When `outcome` was first stated. A cumulative export does not advance it.
    """

    content_keys: frozenset[str]
    message_time: str
    outcome: Outcome
    outcome_time: str


@dataclass(frozen=True, order=True)
class DeskEntry:
    """One ruling or undo, as it applies to one post.

    Attributes:
        time: When the reviewer acted. It also identifies the ruling in every copy of the log.
        rating: A key of `OUTCOME_BY_RATING`, or "" for an undo.
        content_key: Key of the content that the reviewer saw. Desk format 1 stored none.
    """

    time: str
    rating: str
    content_key: str

    @property
    def outcome(self) -> Outcome:
        return OUTCOME_BY_RATING.get(self.rating, Outcome.NONE)

    def is_applicable(self, post: ExportedPost) -> bool:
        """Return whether this entry was made on the content that `post` has now."""
        if self.content_key:
            return self.content_key in post.content_keys
        return self.time > post.message_time


@dataclass(frozen=True)
class Verdict:
    """The verdict of one post.

    Attributes:
        outcome: The outcome in force.
        time: When `outcome` was stated, or "" if nothing was ever stated.
        ruling: The latest ruling on the current content, unless it was undone.
        exported_outcome: The outcome that exports and correction files state.
    """

    outcome: Outcome
    time: str
    ruling: DeskEntry | None
    exported_outcome: Outcome

    @property
    def is_ruling_in_force(self) -> bool:
        return self.ruling is not None and self.ruling.outcome == self.outcome

    @property
    def has_conflict(self) -> bool:
        if self.ruling is None or self.exported_outcome == Outcome.NONE:
            return False
        return self.ruling.outcome != self.exported_outcome


def resolve_verdict(post: ExportedPost, entries: Iterable[DeskEntry]) -> Verdict:
    """Return the verdict of `post`: the later of its exported outcome and its latest ruling.

    Args:
        post: What exports and correction files state about the post.
        entries: The desk's entries on the post, in any order and from any copies of the log.
    """
    latest_entry = max((entry for entry in entries if entry.is_applicable(post)), default=None)
    ruling = latest_entry if latest_entry and latest_entry.rating else None
    if ruling and ruling.time > post.outcome_time:
        return Verdict(ruling.outcome, ruling.time, ruling, post.outcome)
    return Verdict(post.outcome, post.outcome_time, ruling, post.outcome)
