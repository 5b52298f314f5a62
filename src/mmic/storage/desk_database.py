"""Connections to the desk's SQLite file. A transaction is on disk by the time that it ends."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mmic.errors import ProjectError
from mmic.project import Project
from mmic.storage.migrations import migrate_desk_format_1

FORMAT = 2
BUSY_TIMEOUT_SECONDS = 30
# Follows a column name, and takes `encode_values` as its parameter.
IN_VALUES = "IN (SELECT value FROM json_each(?))"

Database = sqlite3.Connection


@contextmanager
def connect_database(project: Project) -> Iterator[Database]:
    """Yield a connection in autocommit mode, after creating or migrating the file if needed."""
    project.desk.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    connection = sqlite3.connect(project.desk, timeout=BUSY_TIMEOUT_SECONDS, autocommit=True)
    with closing(connection) as database:
        database.row_factory = sqlite3.Row
        database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")
        if _read_format(database) != FORMAT:
            _upgrade_schema(database, project.desk)
        yield database


@contextmanager
def open_transaction(project: Project) -> Iterator[Database]:
    """Yield a connection that holds the write lock. An exception rolls the transaction back."""
    with connect_database(project) as database:
        database.execute("BEGIN IMMEDIATE")
        yield database
        database.execute("COMMIT")


def _read_format(database: Database) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _upgrade_schema(database: Database, path: Path) -> None:
    schema = Path(__file__).with_name("desk_schema.sql").read_text(encoding="utf-8")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("BEGIN IMMEDIATE")
    stored_format = _read_format(database)  # Another process may have upgraded it meanwhile.
    if stored_format > FORMAT:
        raise ProjectError(f"{path} was written by a newer mmic. Upgrade mmic to open it.")
    if stored_format == 0:
        database.executescript(schema)
    elif stored_format == 1:
        migrate_desk_format_1(database, schema)
    database.execute(f"PRAGMA user_version = {FORMAT}")
    database.execute("COMMIT")


def truncate_write_ahead_log(project: Project) -> None:
    """Remove the old page images, which still hold the rows that were deleted."""
    with connect_database(project) as database:
        is_blocked = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if is_blocked:
        raise ProjectError(
            f"Another program has kept {project.desk} open for {BUSY_TIMEOUT_SECONDS} s, so "
            "erased rows remain in its write-ahead log. Close that program, and try again."
        )


def encode_values(values: Collection[str]) -> str:
    """Return the parameter of `IN_VALUES`. It has no limit on the number of values."""
    return json.dumps(list(values))


def read_facts(database: Database) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT * FROM facts")}


def read_fact(database: Database, name: str) -> Any:
    row = database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
    return json.loads(row["value"]) if row else None


def write_facts(database: Database, **values: Any) -> None:
    rows = [(name, json.dumps(value)) for name, value in values.items()]
    database.executemany("REPLACE INTO facts VALUES (?, ?)", rows)


def record_facts(project: Project, **values: Any) -> None:
    """Write `values` in a transaction of their own."""
    with open_transaction(project) as database:
        write_facts(database, **values)
