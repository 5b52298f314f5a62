"""Ruling, undoing and taking out. Each is one transaction, which overwrites no colleague's."""

from collections.abc import Collection
from dataclasses import dataclass

from mmic.domain.desk_log import TAKEN_OUT, UNDONE, CoveredPost, LogRecord
from mmic.domain.verdicts import OUTCOME_BY_RATING
from mmic.errors import MmicError
from mmic.project import Project
from mmic.services.desk_sync import sync_desk
from mmic.storage import desk_cards
from mmic.storage.desk_database import IN_VALUES, Database, encode_values, open_transaction
from mmic.storage.desk_log import get_next_time, insert_record
from mmic.storage.desk_views import compute_card_version

MAX_NOTE_LENGTH = 2000


class StalePageError(MmicError):
    """The page was out of date, and nothing was saved."""


@dataclass(frozen=True)
class RulingForm:
    """What a reviewer submitted.

    Attributes:
        rating: A key of `OUTCOME_BY_RATING`.
        card_version: The result of `compute_card_version` for the posts on the page.
        latest_number: The number of the latest log record when the page was rendered.
    """

    reviewer: str
    rating: str
    card_version: str
    latest_number: int
    note: str = ""
    link: str = ""

    def __post_init__(self) -> None:
        if self.rating not in OUTCOME_BY_RATING:
            raise MmicError(f"A verdict is one of: {', '.join(OUTCOME_BY_RATING)}.")
        if max(len(self.note), len(self.link)) > MAX_NOTE_LENGTH:
            raise MmicError(f"A note or a link may have {MAX_NOTE_LENGTH:,} characters.")
        if self.link and not self.link.lower().startswith(("https://", "http://")):
            raise MmicError("A link must start with https:// or http://.")


def rule_on_claim(project: Project, claim: str, form: RulingForm) -> int:
    """Rule on the waiting posts of the card `claim`, and return the record's number."""
    with open_transaction(project) as database:
        rows = database.execute("SELECT * FROM complaints WHERE claim = ?", [claim]).fetchall()
        _refuse_if_ruled_since(database, [row["key"] for row in rows], form.latest_number)
        waiting_rows = [row for row in rows if row["is_waiting"]]
        if not waiting_rows or compute_card_version(waiting_rows) != form.card_version:
            raise StalePageError("The complaints on that card have changed. Look at it again.")
        posts = tuple(
            CoveredPost(row["key"], row["content_key"], row["label"], bool(row["audited"]))
            for row in waiting_rows
        )
        time = get_next_time(database)
        record = LogRecord(time, form.reviewer, form.rating, posts, form.note, form.link)
        return _append_record(database, record)


def settle_verdict(project: Project, post_key: str, form: RulingForm) -> int:
    """Rule on one post that an export has ruled on or closed. Return the record's number."""
    sync_desk(project)
    with open_transaction(project) as database:
        _refuse_if_ruled_since(database, [post_key], form.latest_number)
        rows = database.execute("SELECT * FROM complaints WHERE key = ?", [post_key]).fetchall()
        if not rows or compute_card_version(rows) != form.card_version:
            raise StalePageError("That complaint has changed. Look at it again.")
        record = LogRecord(
            time=get_next_time(database),
            reviewer=form.reviewer,
            action=form.rating,
            posts=(CoveredPost(post_key, rows[0]["content_key"]),),
            note=form.note,
            link=form.link,
            is_settlement=True,
        )
        desk_cards.invalidate_quotations(database, [post_key])
        return _append_record(database, record)


def undo_ruling(project: Project, reviewer: str, number: int) -> int:
    """Undo ruling `number` on the posts that have no later one. Return the undo's number."""
    sync_desk(project)
    with open_transaction(project) as database:
        query = "SELECT time FROM rulings WHERE number = ?"
        times = [row["time"] for row in database.execute(query, [number])]
        posts = _find_ruled_posts(database, times)
        if not posts:
            query = "SELECT key FROM covered_posts WHERE number = ?"
            _refuse_if_ruled_since(
                database, [key for (key,) in database.execute(query, [number])], number
            )
            raise StalePageError("That ruling no longer applies to any complaint.")
        return _append_undo(database, reviewer, posts)


def undo_rulings_at(
    project: Project, reviewer: str, times: Collection[str], post_keys: Collection[str]
) -> None:
    """Undo the rulings made at `times` on those of `post_keys` that have no later one."""
    with open_transaction(project) as database:
        posts = [post for post in _find_ruled_posts(database, times) if post.key in post_keys]
        if posts:
            _append_undo(database, reviewer, posts)


def take_out_post(project: Project, reviewer: str, post_key: str) -> None:
    """Give the post `post_key` a card of its own."""
    with open_transaction(project) as database:
        query = (
            "SELECT count(*) FROM waiting WHERE claim = (SELECT claim FROM waiting WHERE key = ?)"
        )
        if database.execute(query, [post_key]).fetchone()[0] < 2:
            raise StalePageError("That complaint is no longer in a claim with others.")
        query = "SELECT key, content_key FROM complaints WHERE key = ?"
        post = CoveredPost(*database.execute(query, [post_key]).fetchone())
        _append_record(database, LogRecord(get_next_time(database), reviewer, TAKEN_OUT, (post,)))


def _find_ruled_posts(database: Database, times: Collection[str]) -> list[CoveredPost]:
    """Return the posts whose latest ruling was made at one of `times`."""
    rows = database.execute(
        "SELECT key, covered_posts.content_key FROM rulings JOIN covered_posts USING (number)"
        f" JOIN complaints USING (key) WHERE ruling_time = time AND time {IN_VALUES}",
        [encode_values(times)],
    )
    return [CoveredPost(*row) for row in rows]


def _append_undo(database: Database, reviewer: str, posts: list[CoveredPost]) -> int:
    desk_cards.invalidate_quotations(database, [post.key for post in posts])
    return _append_record(
        database, LogRecord(get_next_time(database), reviewer, UNDONE, tuple(posts))
    )


def _append_record(database: Database, record: LogRecord) -> int:
    number = insert_record(database, record)
    desk_cards.update_verdicts(database, [post.key for post in record.posts])
    return number


def _refuse_if_ruled_since(database: Database, post_keys: list[str], number: int) -> None:
    later_record = database.execute(
        "SELECT reviewer, action FROM covered_posts JOIN rulings USING (number)"
        f" WHERE number > ? AND action != ? AND key {IN_VALUES} ORDER BY number DESC",
        [number, TAKEN_OUT, encode_values(post_keys)],
    ).fetchone()
    if later_record:
        reviewer, action = later_record
        description = "undid the ruling" if action == UNDONE else f"ruled “{action}”"
        raise StalePageError(
            f"{reviewer} {description} on that claim meanwhile. Nothing was changed."
        )
