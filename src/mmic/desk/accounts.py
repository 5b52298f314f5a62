"""Reviewers, their passwords and their sessions."""

import secrets
import sqlite3
import time
from contextlib import suppress
from functools import cache

import regex
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from mmic.errors import MmicError
from mmic.files import digest
from mmic.project import Project
from mmic.storage.desk_database import connect_database, open_transaction

SHORTEST_PASSWORD = 8
SESSION_SECONDS = 12 * 3600
FREE_GUESSES, LONGEST_WAIT = 3, 300


def add_reviewer(project: Project, name: str, password: str) -> None:
    """For a name that is there already, this sets a new password and ends its sessions."""
    if not regex.fullmatch(r"\w[\w .'@-]{0,63}", name):
        raise MmicError("A name has up to 64 letters, digits, spaces and . ' @ - signs.")
    if len(password) < SHORTEST_PASSWORD:
        raise MmicError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    with open_transaction(project) as db:
        db.execute("REPLACE INTO reviewers VALUES (?, ?)", [name, PasswordHasher().hash(password)])
        db.execute("DELETE FROM sessions WHERE reviewer = ? COLLATE NOCASE", [name])
        db.execute("DELETE FROM guesses WHERE name = ?", [name])


def remove_reviewer(project: Project, name: str) -> None:
    with open_transaction(project) as db:
        if not db.execute("DELETE FROM reviewers WHERE name = ?", [name]).rowcount:
            raise MmicError(f'There is no reviewer "{name}".')
        db.execute("DELETE FROM sessions WHERE reviewer = ? COLLATE NOCASE", [name])


def has_reviewers(project: Project) -> bool:
    with connect_database(project) as db:
        return bool(db.execute("SELECT 1 FROM reviewers").fetchone())


def sign_in(project: Project, name: str, password: str) -> str:
    """Gives the session's token. A wrong name is answered just as a wrong password is."""
    known = _count_guess(project, name[:64])
    with suppress(VerificationError):
        PasswordHasher().verify(known["password"] if known else _decoy(), password)
        if known:
            return _start_session(project, known["name"])
    raise MmicError("The name or the password is wrong.")


def _count_guess(project: Project, name: str) -> sqlite3.Row | None:
    """Before the password is tried, so that guesses made side by side count too."""
    with open_transaction(project) as db:
        db.execute("DELETE FROM guesses WHERE wait_until < ?", [time.time() - SESSION_SECONDS])
        earlier = db.execute("SELECT count, wait_until FROM guesses WHERE name = ?", [name])
        count, until = earlier.fetchone() or (0, 0)
        if (left := until - time.time()) > 0:
            raise MmicError(f"Too many wrong passwords. Try again in {left + 1:.0f} seconds.")
        wait = min(2 ** (count + 2), LONGEST_WAIT) * (count + 1 >= FREE_GUESSES)
        db.execute("REPLACE INTO guesses VALUES (?, ?, ?)", [name, count + 1, time.time() + wait])
        found: sqlite3.Row | None
        found = db.execute("SELECT * FROM reviewers WHERE name = ?", [name]).fetchone()
    return found


def _start_session(project: Project, name: str) -> str:
    token, csrf = secrets.token_urlsafe(), secrets.token_urlsafe()
    with open_transaction(project) as db:
        db.execute("DELETE FROM guesses WHERE name = ?", [name])
        db.execute("DELETE FROM sessions WHERE ends < ?", [time.time()])
        row = [digest(token), name, csrf, time.time() + SESSION_SECONDS]
        db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", row)
    return token


def session_of(project: Project, token: str) -> sqlite3.Row | None:
    with connect_database(project) as db:
        query = "SELECT * FROM sessions WHERE token = ? AND ends > ?"
        found: sqlite3.Row | None = db.execute(query, [digest(token), time.time()]).fetchone()
        return found


def sign_out(project: Project, token: str) -> None:
    with open_transaction(project) as db:
        db.execute("DELETE FROM sessions WHERE token = ?", [digest(token)])


@cache
def _decoy() -> str:
    return PasswordHasher().hash(secrets.token_urlsafe())
