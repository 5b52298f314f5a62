"""Conversions of data that earlier releases stored."""

import json
import sqlite3

from mmic.domain.cards import UNREAD_HEADING, build_search_text, strip_assessment

_DESK_FORMAT_1_TABLES = (
    "rulings",
    "ruled",
    "taken_out",
    "kept",
    "kept_files",
    "reviewers",
    "sessions",
    "guesses",
    "complaints",
    "details",
    "files",
    "facts",
)
_DROP_DESK_FORMAT_1_DEPENDENTS = """
    DROP VIEW waiting;
    DROP VIEW verdicts;
    DROP TRIGGER rulings_stay;
    DROP TRIGGER ruled_stay;
    DROP INDEX ruled_by_number;
    DROP INDEX complaints_by_claim;
"""
_COPY_DESK_FORMAT_1_ROWS = """
    INSERT INTO rulings (number, time, reviewer, action, note, link)
        SELECT number, time, reviewer, action, note, link FROM old_rulings;
    INSERT INTO covered_posts (key, number, model_label, is_spot_check)
        SELECT key, number, guess, audited FROM old_ruled;
    INSERT INTO covered_posts (key, number) SELECT key, number FROM old_taken_out;
    INSERT INTO kept SELECT * FROM old_kept;
    INSERT INTO kept_files SELECT * FROM old_kept_files ORDER BY rowid;
    INSERT INTO reviewers SELECT * FROM old_reviewers;
    INSERT INTO sessions SELECT * FROM old_sessions;
    INSERT INTO guesses SELECT * FROM old_guesses;
    INSERT INTO complaints (key, content_key, date, platform, language, harm, needs_review)
        SELECT key, content, date, platform, language, harm,
            needs_review OR key IN (SELECT key FROM old_waiting_keys)
        FROM old_complaints;
    INSERT INTO files SELECT * FROM old_files;
    INSERT INTO facts SELECT * FROM old_facts WHERE name != 'conflicts';
"""


def migrate_desk_format_1(database: sqlite3.Connection, schema: str) -> None:
    """Convert the desk's format 1 to `schema`, inside the caller's transaction.

    Format 1 did not record which posts a card quotes, so every card loses its assessment and
    is scored again.
    """
    database.execute("CREATE TEMP TABLE old_waiting_keys AS SELECT key FROM waiting")
    database.executescript(_DROP_DESK_FORMAT_1_DEPENDENTS)
    for table in _DESK_FORMAT_1_TABLES:
        database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    database.executescript(schema)
    database.executescript(_COPY_DESK_FORMAT_1_ROWS)
    for key, card_json in database.execute("SELECT key, card FROM old_details").fetchall():
        old_card = json.loads(card_json)
        card = strip_assessment(old_card)
        row = [key, build_search_text(card), json.dumps(card)]
        database.execute("INSERT INTO details VALUES (?, ?, ?)", row)
        if old_card["heading"] != UNREAD_HEADING:
            database.execute("UPDATE complaints SET is_decoded = 1 WHERE key = ?", [key])
    for table in (*_DESK_FORMAT_1_TABLES, "waiting_keys"):
        database.execute(f"DROP TABLE old_{table}")
