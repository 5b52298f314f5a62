import errno
import sqlite3
import threading

import pytest

from mmic.desk import watcher
from mmic.project import Project
from mmic.services import rulings


@pytest.mark.parametrize(
    "error",
    [sqlite3.OperationalError("database or disk is full"), OSError(errno.ENOSPC, "No space left")],
)
@pytest.mark.parametrize("failing_function", ["connect_database", "run_worker"])
def test_the_watcher_outlives_a_full_disk(mmic, monkeypatch, error, failing_function):
    stop_event = threading.Event()
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(watcher, "run_worker", lambda *_: stop_event.set())
    working_function = getattr(watcher, failing_function)
    errors = [error] * 3

    def fail_at_first(*arguments):
        if errors:
            raise errors.pop()
        return working_function(*arguments)

    monkeypatch.setattr(watcher, failing_function, fail_at_first)
    thread = threading.Thread(target=watcher.watch_project, args=[Project.find(), stop_event])
    thread.start()
    has_refreshed = stop_event.wait(30)
    stop_event.set()
    thread.join()
    assert has_refreshed
    assert errors == []


def test_a_ruling_that_a_full_disk_prevents_says_so(desk, monkeypatch):
    reviewer = desk([{"id": "a", "text": "Taxi fares double on Monday"}])

    def raise_disk_full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(rulings, "insert_record", raise_disk_full)
        response = reviewer.rule("fares", "false")
    assert response.status_code == 503
    assert "Nothing was saved: database or disk is full" in response.text
    assert "Saved" in reviewer.rule("fares", "false").text
