"""The desk's cache of complaints, their verdicts and their cards."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter

from mmic.domain.cards import UNREAD_HEADING, Card, build_search_text, strip_assessment
from mmic.domain.desk_log import TAKEN_OUT, split_post_key
from mmic.domain.verdicts import ExportedPost, Outcome, resolve_verdict
from mmic.storage.desk_database import IN_VALUES, Database, encode_values, read_fact, write_facts
from mmic.storage.desk_log import read_entries

_EXPORTED_POST = TypeAdapter(ExportedPost)


@dataclass(frozen=True)
class Complaint:
    """The columns of `complaints` that come from the raw data."""

    key: str
    content_key: str
    copy_key: str
    date: str
    platform: str
    exported: ExportedPost
    is_closed: bool


@dataclass(frozen=True)
class Assessment:
    """A scored card, and the columns of `complaints` that order it.

    Attributes:
        scored_by: Digest of the champion and the fact-checks that were used.
        quoted_states: By post id, the state of each other post that `card` quotes.
    """

    key: str
    content_key: str
    scored_by: str
    label: str
    risk: float
    uncertainty: float
    needs_review: bool
    audited: bool
    card: Card
    quoted_states: Mapping[str, str]


def parse_exported_post(exported_json: str) -> ExportedPost:
    return _EXPORTED_POST.validate_json(exported_json)


def read_complaints(database: Database) -> dict[str, Complaint | None]:
    """Return the cached complaints by key. One that was just migrated has None."""
    complaints: dict[str, Complaint | None] = {}
    for row in database.execute("SELECT * FROM complaints"):
        complaints[row["key"]] = None
        if row["exported"]:
            complaints[row["key"]] = Complaint(
                key=row["key"],
                content_key=row["content_key"],
                copy_key=row["copy_key"],
                date=row["date"],
                platform=row["platform"],
                exported=parse_exported_post(row["exported"]),
                is_closed=bool(row["is_closed"]),
            )
    return complaints


def save_complaint(database: Database, complaint: Complaint, unread_card: Card) -> None:
    """Insert or update `complaint`. If its content is new, its card becomes `unread_card`."""
    values = vars(complaint) | {"exported": _EXPORTED_POST.dump_json(complaint.exported).decode()}
    cursor = database.execute(
        "UPDATE complaints SET copy_key = :copy_key, date = :date, platform = :platform,"
        " exported = :exported, is_closed = :is_closed"
        " WHERE key = :key AND content_key = :content_key",
        values,
    )
    if cursor.rowcount:
        return
    delete_complaints(database, [complaint.key])
    database.execute(
        "INSERT INTO complaints (key, content_key, copy_key, date, platform, exported, is_closed)"
        " VALUES (:key, :content_key, :copy_key, :date, :platform, :exported, :is_closed)",
        values,
    )
    _write_card(database, complaint.key, unread_card)


def delete_complaints(database: Database, post_keys: Collection[str]) -> None:
    parameters = [encode_values(post_keys)]
    for table in ("complaints", "details", "files", "quotations"):
        database.execute(f"DELETE FROM {table} WHERE key {IN_VALUES}", parameters)


def update_verdicts(database: Database, post_keys: Collection[str]) -> None:
    """Recompute the cached verdict and the card name of each of `post_keys`."""
    entries = read_entries(database, post_keys)
    query = f"SELECT key, exported, is_closed FROM complaints WHERE key {IN_VALUES}"
    rows = database.execute(f"{query} AND exported != ''", [encode_values(post_keys)]).fetchall()
    for row in rows:
        verdict = resolve_verdict(parse_exported_post(row["exported"]), entries.get(row["key"], []))
        database.execute(
            "UPDATE complaints SET outcome = :outcome, ruling_time = :ruling_time,"
            " is_ruling_in_force = :is_ruling_in_force, has_conflict = :has_conflict,"
            " is_waiting = :is_waiting, claim = copy_key || coalesce("
            "   (SELECT '-' || max(number) FROM covered_posts JOIN rulings USING (number)"
            "    WHERE covered_posts.key = :key AND action = :taken_out), '')"
            " WHERE key = :key",
            {
                "key": row["key"],
                "outcome": verdict.outcome,
                "ruling_time": verdict.ruling.time if verdict.ruling else "",
                "is_ruling_in_force": verdict.is_ruling_in_force,
                "has_conflict": verdict.has_conflict,
                "is_waiting": verdict.outcome == Outcome.NONE and not row["is_closed"],
                "taken_out": TAKEN_OUT,
            },
        )


def read_card(database: Database, post_key: str) -> Card:
    row = database.execute("SELECT card FROM details WHERE key = ?", [post_key]).fetchone()
    card: Card = json.loads(row["card"])
    return card


def save_decoded_card(
    database: Database, post_key: str, content_key: str, *, card: Card, harm: str
) -> None:
    """Store what the post's attachments hold. A card that has been scored is kept."""
    rows = database.execute(
        "UPDATE complaints SET is_decoded = 1, language = ?, harm = ?"
        " WHERE key = ? AND content_key = ? RETURNING scored_by",
        [card["detected_language"], harm, post_key, content_key],
    ).fetchall()
    if rows and not rows[0]["scored_by"]:
        _write_card(database, post_key, card)


def list_undecoded_keys(database: Database) -> list[str]:
    """Return the ruled posts whose attachments have not been read, as after a restore."""
    rows = database.execute(
        "SELECT key FROM complaints JOIN details USING (key)"
        " WHERE ruling_time != '' AND NOT (is_decoded OR is_waiting) AND card ->> 'heading' = ?",
        [UNREAD_HEADING],
    )
    return [row["key"] for row in rows]


def save_assessment(database: Database, assessment: Assessment) -> None:
    """Store `assessment`, unless its post has changed or been erased meanwhile."""
    cursor = database.execute(
        "UPDATE complaints SET scored_by = :scored_by, label = :label, risk = :risk,"
        " uncertainty = :uncertainty, needs_review = :needs_review, audited = :audited"
        " WHERE key = :key AND content_key = :content_key",
        vars(assessment),
    )
    if not cursor.rowcount:
        return
    _write_card(database, assessment.key, assessment.card)
    rows = [(assessment.key, *item) for item in assessment.quoted_states.items()]
    database.executemany("INSERT INTO quotations VALUES (?, ?, ?)", rows)


def get_evidence_version(database: Database) -> int:
    """Return a counter that increases whenever a post or ruling stops being evidence."""
    return int(read_fact(database, "evidence_version") or 0)


def invalidate_quotations(database: Database, post_keys: Collection[str]) -> None:
    """Clear the assessment of each card that quotes one of `post_keys`."""
    post_ids = {split_post_key(key)[1] for key in post_keys}
    query = f"SELECT DISTINCT key FROM quotations WHERE quoted_id {IN_VALUES}"
    rows = database.execute(query, [encode_values(post_ids)]).fetchall()
    _clear_assessments(database, [row["key"] for row in rows])


def invalidate_stale_quotations(database: Database, states_by_id: Mapping[str, str]) -> None:
    """Clear the assessment of each card that quotes a post whose state has changed since."""
    stale_keys = {
        row["key"]
        for row in database.execute("SELECT * FROM quotations")
        if states_by_id.get(row["quoted_id"]) != row["quoted_state"]
    }
    _clear_assessments(database, stale_keys)


def _clear_assessments(database: Database, post_keys: Collection[str]) -> None:
    # The counter also tells a scoring run that is in progress to discard what it quotes.
    write_facts(database, evidence_version=get_evidence_version(database) + 1)
    for key in post_keys:
        _write_card(database, key, strip_assessment(read_card(database, key)))
    database.execute(
        "UPDATE complaints SET scored_by = '', label = '', risk = 0.5, uncertainty = 0.5,"
        f" needs_review = 1, audited = 0 WHERE key {IN_VALUES}",
        [encode_values(post_keys)],
    )


def _write_card(database: Database, post_key: str, card: Card) -> None:
    row = [post_key, build_search_text(card), json.dumps(card)]
    database.execute("REPLACE INTO details VALUES (?, ?, ?)", row)
    database.execute("DELETE FROM quotations WHERE key = ?", [post_key])
    file_rows = [(file_key, post_key) for file_key in [*card["images"], *card["recordings"]]]
    database.executemany("REPLACE INTO files VALUES (?, ?)", file_rows)
