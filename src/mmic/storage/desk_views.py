"""The queries behind the desk's history, its conflicts and its exports."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from mmic.domain.desk_log import TAKEN_OUT, UNDONE
from mmic.domain.verdicts import OUTCOME_BY_RATING, DeskEntry, Outcome
from mmic.files import digest_json
from mmic.storage.desk_cards import parse_exported_post, read_card
from mmic.storage.desk_database import Database

MAX_LISTED_POSTS = 20
_CONFLICTS = """
    FROM complaints JOIN rulings ON rulings.time = ruling_time
    WHERE has_conflict AND NOT (is_ruling_in_force AND is_settlement)
"""


class RulingState(Enum):
    """What has become of a ruling, for one of its posts."""

    IN_FORCE = auto()
    OVERRULED = auto()  # by a later verdict of an export or a correction file
    TAKEN_BACK = auto()  # by a later "no verdict"
    UNDONE = auto()
    REPLACED = auto()  # by a later ruling
    CONTENT_CHANGED = auto()
    POST_MISSING = auto()


@dataclass(frozen=True)
class SettleablePost:
    """A post that an export has ruled on or closed, and that a reviewer may rule on again."""

    key: str
    message: str
    outcome: Outcome
    exported_outcome: Outcome
    desk_outcome: Outcome
    card_version: str


@dataclass(frozen=True)
class HistoryItem:
    """One log record, as the history shows it.

    Attributes:
        message: The message of one of its posts, or "" if none has that content any more.
        state_counts: For a ruling, the number of its posts in each state.
        settleable_posts: For an undo, the posts that did not return to the queue.
    """

    number: int
    time: str
    reviewer: str
    action: str
    note: str
    link: str
    post_key: str
    post_count: int
    message: str
    state_counts: Counter[RulingState]
    settleable_posts: list[SettleablePost]

    @property
    def can_undo(self) -> bool:
        states = {RulingState.IN_FORCE, RulingState.OVERRULED, RulingState.TAKEN_BACK}
        return not states.isdisjoint(self.state_counts)


@dataclass(frozen=True)
class ExportedRuling:
    """A ruling that is in force, for one of its posts."""

    key: str
    rating: str
    time: str
    reviewer: str
    note: str
    link: str
    text: str


def compute_card_version(complaint_rows: Iterable[sqlite3.Row]) -> str:
    """Return a digest of these rows of `complaints`, by which a form detects a change."""
    return digest_json(
        sorted((row["key"], row["content_key"], row["outcome"]) for row in complaint_rows)
    )


def count_conflicts(database: Database) -> int:
    return int(database.execute(f"SELECT count(*) {_CONFLICTS}").fetchone()[0])


def list_conflicts(database: Database, limit: int) -> list[SettleablePost]:
    """Return the posts on which the desk and an export disagree, and no one has settled it."""
    rows = database.execute(f"SELECT * {_CONFLICTS} ORDER BY key LIMIT ?", [limit]).fetchall()
    return [_build_settleable_post(database, row, OUTCOME_BY_RATING[row["action"]]) for row in rows]


def list_history(database: Database, limit: int, offset: int) -> list[HistoryItem]:
    """Return log records, latest first."""
    query = "SELECT * FROM rulings ORDER BY time DESC LIMIT ? OFFSET ?"
    rows = database.execute(query, [limit, offset]).fetchall()
    return [_build_history_item(database, row) for row in rows]


def find_history_item(database: Database, number: int) -> HistoryItem | None:
    row = database.execute("SELECT * FROM rulings WHERE number = ?", [number]).fetchone()
    return _build_history_item(database, row) if row else None


def list_rulings_in_force(database: Database) -> list[ExportedRuling]:
    rows = database.execute(
        "SELECT key, action, time, reviewer, note, link, card ->> 'message'"
        " FROM complaints JOIN rulings ON rulings.time = ruling_time JOIN details USING (key)"
        " WHERE is_ruling_in_force ORDER BY time, key"
    )
    return [ExportedRuling(*row) for row in rows]


def _build_history_item(database: Database, record: sqlite3.Row) -> HistoryItem:
    rows = database.execute(
        "SELECT complaints.*, covered_posts.key AS covered_key,"
        " covered_posts.content_key AS covered_content_key, ("
        "   SELECT action FROM covered_posts AS later JOIN rulings USING (number)"
        "   WHERE later.key = covered_posts.key AND time > :time AND action != :taken_out"
        "   ORDER BY time LIMIT 1) AS next_action"
        " FROM covered_posts LEFT JOIN complaints USING (key) WHERE number = :number"
        " ORDER BY covered_key",
        {"time": record["time"], "number": record["number"], "taken_out": TAKEN_OUT},
    ).fetchall()
    unchanged_rows = [row for row in rows if _has_same_content(row, record["time"])]
    state_counts: Counter[RulingState] = Counter()
    settleable_posts = []
    if record["action"] in OUTCOME_BY_RATING:
        state_counts.update(_get_ruling_state(row, record["time"]) for row in rows)
    elif record["action"] == UNDONE:
        closed_rows = [
            row for row in unchanged_rows if not (row["is_waiting"] or row["next_action"])
        ]
        for row in closed_rows[:MAX_LISTED_POSTS]:
            settleable_posts.append(_build_settleable_post(database, row, Outcome.NONE))
    example_rows = unchanged_rows or rows
    return HistoryItem(
        number=record["number"],
        time=record["time"],
        reviewer=record["reviewer"],
        action=record["action"],
        note=record["note"],
        link=record["link"],
        post_key=example_rows[0]["covered_key"] if rows else "",
        post_count=len(rows),
        message=read_card(database, unchanged_rows[0]["key"])["message"] if unchanged_rows else "",
        state_counts=state_counts,
        settleable_posts=settleable_posts,
    )


def _has_same_content(row: sqlite3.Row, time: str) -> bool:
    if not row["exported"]:
        return False
    entry = DeskEntry(time, "", row["covered_content_key"])
    return entry.is_applicable(parse_exported_post(row["exported"]))


def _get_ruling_state(row: sqlite3.Row, time: str) -> RulingState:
    if row["ruling_time"] == time:
        if row["is_ruling_in_force"]:
            return RulingState.IN_FORCE
        return RulingState.OVERRULED if row["outcome"] else RulingState.TAKEN_BACK
    if row["next_action"] == UNDONE:
        return RulingState.UNDONE
    if row["key"] is None:
        return RulingState.POST_MISSING
    return RulingState.REPLACED if _has_same_content(row, time) else RulingState.CONTENT_CHANGED


def _build_settleable_post(
    database: Database, row: sqlite3.Row, desk_outcome: Outcome
) -> SettleablePost:
    return SettleablePost(
        key=row["key"],
        message=read_card(database, row["key"])["message"],
        outcome=Outcome(row["outcome"]),
        exported_outcome=parse_exported_post(row["exported"]).outcome,
        desk_outcome=desk_outcome,
        card_version=compute_card_version([row]),
    )
