"""Reading and writing the desk's log."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from mmic.domain.desk_log import (
    ERASED_NOTE,
    TAKEN_OUT,
    UNDONE,
    CoveredPost,
    Erasure,
    LogRecord,
    get_timestamp,
)
from mmic.domain.verdicts import DeskEntry
from mmic.storage.desk_database import IN_VALUES, Database, encode_values


def get_latest_number(database: Database) -> int:
    """Return the number of the record that was inserted last, or 0."""
    return int(database.execute("SELECT coalesce(max(number), 0) FROM rulings").fetchone()[0])


def get_next_time(database: Database) -> str:
    """Return the time for a new record. It follows every record, even if the clock went back."""
    current_time = get_timestamp()
    latest_time = database.execute("SELECT coalesce(max(time), '') FROM rulings").fetchone()[0]
    if current_time > latest_time:
        return current_time
    next_time = datetime.fromisoformat(latest_time) + timedelta(microseconds=1)
    return next_time.isoformat(timespec="microseconds")


def insert_record(database: Database, record: LogRecord) -> int:
    """Append `record` to the log, and return its number."""
    cursor = database.execute(
        "INSERT INTO rulings (time, reviewer, action, note, link, is_settlement)"
        " VALUES (:time, :reviewer, :action, :note, :link, :is_settlement)",
        vars(record),
    )
    number = cursor.lastrowid or 0
    database.executemany(
        "INSERT INTO covered_posts VALUES (:key, :number, :content_key, :model_label,"
        " :is_spot_check)",
        [vars(post) | {"number": number} for post in record.posts],
    )
    return number


def read_records(database: Database) -> dict[int, LogRecord]:
    """Return the whole log by record number, oldest first."""
    posts_by_number = defaultdict(list)
    for row in database.execute("SELECT * FROM covered_posts ORDER BY key"):
        post = CoveredPost(
            key=row["key"],
            content_key=row["content_key"],
            model_label=row["model_label"],
            is_spot_check=bool(row["is_spot_check"]),
        )
        posts_by_number[row["number"]].append(post)
    return {
        row["number"]: LogRecord(
            time=row["time"],
            reviewer=row["reviewer"],
            action=row["action"],
            posts=tuple(posts_by_number[row["number"]]),
            note=row["note"],
            link=row["link"],
            is_settlement=bool(row["is_settlement"]),
        )
        for row in database.execute("SELECT * FROM rulings ORDER BY time")
    }


def read_entries(
    database: Database, post_keys: Collection[str] | None = None
) -> dict[str, list[DeskEntry]]:
    """Return the rulings and undos by post key, for `post_keys` or for every post."""
    query = (
        "SELECT key, time, action, content_key FROM covered_posts JOIN rulings USING (number)"
        " WHERE action != ?"
    )
    parameters = [TAKEN_OUT]
    if post_keys is not None:
        query += f" AND key {IN_VALUES}"
        parameters.append(encode_values(post_keys))
    entries = defaultdict(list)
    for key, time, action, content_key in database.execute(query, parameters):
        rating = "" if action == UNDONE else action
        entries[key].append(DeskEntry(time, rating, content_key))
    return dict(entries)


def merge_records(database: Database, records: Iterable[LogRecord]) -> None:
    """Insert the `records` that the log lacks. What a purge erased in them is erased here."""
    stored_records = {record.time: record for record in read_records(database).values()}
    for record in sorted(records, key=lambda record: record.time):
        stored_record = stored_records.get(record.time)
        if stored_record is None:
            insert_record(database, record)
            stored_records[record.time] = record
            continue
        if record.note == ERASED_NOTE != stored_record.note:
            database.execute("UPDATE rulings SET note = :note WHERE time = :time", vars(record))
        if stored_record.link and not record.link:
            database.execute("UPDATE rulings SET link = '' WHERE time = :time", vars(record))


def erase_records(database: Database, erasure: Erasure) -> None:
    for number, record in read_records(database).items():
        remaining_record = erasure.apply_to(record)
        if remaining_record == record:
            continue
        remaining_posts = remaining_record.posts if remaining_record else ()
        erased_rows = [(post.key, number) for post in set(record.posts) - set(remaining_posts)]
        database.executemany("DELETE FROM covered_posts WHERE key = ? AND number = ?", erased_rows)
        if remaining_record is None:
            database.execute("DELETE FROM rulings WHERE number = ?", [number])
        else:
            row = [remaining_record.note, remaining_record.link, number]
            database.execute("UPDATE rulings SET note = ?, link = ? WHERE number = ?", row)
