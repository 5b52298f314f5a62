"""The records of the desk's log, and the erasure of posts from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

UNDONE = "undone"
TAKEN_OUT = "taken out"
ERASED_NOTE = "[erased with a purged post]"


def get_timestamp() -> str:
    """Return the current time in the form that the log and the raw batches store."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def make_post_key(source: str, post_id: str) -> str:
    return f"{source}/{post_id}"


def split_post_key(post_key: str) -> tuple[str, str]:
    """Return the source and the post id in `post_key`. Only the id may contain a slash."""
    source, _, post_id = post_key.partition("/")
    return source, post_id


@dataclass(frozen=True)
class CoveredPost:
    """A post that a log record applies to.

    Attributes:
        key: SOURCE/ID.
        content_key: Key of the content that the reviewer saw.
        model_label: The model's label at that time.
        is_spot_check: Whether the post was shown as a spot check.
    """

    key: str
    content_key: str = ""
    model_label: str = ""
    is_spot_check: bool = False


@dataclass(frozen=True)
class LogRecord:
    """One action of a reviewer.

    Attributes:
        time: When it happened. It identifies the record in every copy of the log.
        action: A rating, `UNDONE` or `TAKEN_OUT`.
        is_settlement: Whether the reviewer ruled with an export's verdict in view.
    """

    time: str
    reviewer: str
    action: str
    posts: tuple[CoveredPost, ...]
    note: str = ""
    link: str = ""
    is_settlement: bool = False


@dataclass(frozen=True)
class Erasure:
    """What to remove from the log.

    Attributes:
        is_erased_post: Selects the posts to remove.
        is_erased_text: For a purge, selects the notes and links that quote an erased post. The
            note of a ruling that covered one is erased too, since it may paraphrase the post.
    """

    is_erased_post: Callable[[CoveredPost], bool]
    is_erased_text: Callable[[str], bool] | None = None

    def apply_to(self, record: LogRecord) -> LogRecord | None:
        """Return `record` without the erased posts, or None if it covers no other post."""
        posts = tuple(post for post in record.posts if not self.is_erased_post(post))
        if record.posts and not posts:
            return None
        if self.is_erased_text is None:
            return replace(record, posts=posts)
        note = record.note
        if note and (posts != record.posts or self.is_erased_text(note)):
            note = ERASED_NOTE
        link = "" if self.is_erased_text(record.link) else record.link
        return replace(record, posts=posts, note=note, link=link)
