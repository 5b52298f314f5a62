"""The versioned copy of the desk's log, in data/raw/_desk.

Each snapshot adds one JSON file with the records that are new, so DVC stores each record once.
Accounts, passwords and sessions are not part of the log.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from mmic.domain.desk_log import Erasure, LogRecord
from mmic.files import digest_json, read_versioned, write_json

FORMAT = 1
KIND = "mmic desk log"

_RECORD_LIST = TypeAdapter(list[LogRecord])


def list_snapshots(directory: Path) -> list[Path]:
    return sorted(directory.glob("[0-9]*.json"))


def parse_records(content: dict[str, object]) -> list[LogRecord]:
    """Return the records in `content`, the parsed JSON of one snapshot."""
    return _RECORD_LIST.validate_python(content["records"])


def read_snapshots(directory: Path) -> list[LogRecord]:
    return [record for path in list_snapshots(directory) for record in _read_snapshot(path)]


def find_unsaved_records(directory: Path, records: Iterable[LogRecord]) -> list[LogRecord]:
    """Return the `records` that no snapshot in `directory` holds."""
    saved_times = {record.time for record in read_snapshots(directory)}
    return [record for record in records if record.time not in saved_times]


def write_snapshot(directory: Path, records: list[LogRecord]) -> None:
    """Add one file with `records`, which must not be empty."""
    serialized_records = _RECORD_LIST.dump_python(records, mode="json", exclude_defaults=True)
    date = records[-1].time[:10]
    path = directory / f"{date}-{digest_json(serialized_records)[:12]}.json"
    write_json(path, {"kind": KIND, "format": FORMAT, "records": serialized_records})


def erase_from_snapshots(directory: Path, erasure: Erasure) -> None:
    """Replace the files that `erasure` changes. Run it on a staged copy of the directory."""
    for path in list_snapshots(directory):
        records = _read_snapshot(path)
        remaining_records = list(filter(None, map(erasure.apply_to, records)))
        if remaining_records == records:
            continue
        path.unlink()
        if remaining_records:
            write_snapshot(directory, remaining_records)


def _read_snapshot(path: Path) -> list[LogRecord]:
    return parse_records(read_versioned(path, FORMAT))
