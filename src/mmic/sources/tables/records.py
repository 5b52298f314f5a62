"""JSON and JSON Lines as rows. A nested field is a column such as `status.code`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmic.errors import MmicError
from mmic.sources.tables.cell_text import Row

MAX_DEPTH = 20
# An object stands for the first of these that it has, as {"code": "RSV", "id": 7} does for "RSV".
NAMING_KEYS = ["code", "name", "type", "file_name", "url"]


def rows(path: Path, text: str) -> list[Row]:
    try:
        if path.suffix.lower() == ".json":
            records = _unwrapped(json.loads(text))
        else:
            records = [json.loads(line) for line in text.split("\n") if line.strip()]
        if not _are_records(records):
            raise MmicError(f"{path.name} must hold a list of objects, one for each post.")
        flat = [_columns(record) for record in records]
    except RecursionError:
        raise MmicError(f"{path.name} is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise MmicError(f"{path.name} cannot be read: {error}\nExport it again.") from None
    headings = list(dict.fromkeys(key for record in flat for key in record))
    return [headings, *([record.get(key) for key in headings] for record in flat)]


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _unwrapped(value: Any) -> Any:
    """The one list of records in an envelope, such as {"data": {"count": 2, "rows": [...]}}."""
    if not isinstance(value, dict):
        return value
    lists = [inner for inner in map(_unwrapped, value.values()) if inner and _are_records(inner)]
    return lists[0] if len(lists) == 1 else None


def _columns(record: dict[str, Any]) -> dict[str, list[Any]]:
    """A list's items share a cell."""
    cells: dict[str, dict[Any, None]] = {}
    for key, value in record.items():
        for heading, cell in _cells(key, value, 0):
            cells.setdefault(_whole(heading), {})[_whole(cell)] = None
    return {heading: list(values) for heading, values in cells.items()}


def _cells(heading: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list):
        for item in value or [None]:
            yield from _cells(heading, item, depth + 1)
    elif isinstance(value, dict):
        names = (value[key] for key in NAMING_KEYS if isinstance(value.get(key), str))
        if name := next(names, None):
            yield heading, name
        for key, item in value.items():
            yield from _cells(f"{heading}.{key}", item, depth + 1)
    else:
        yield heading, value


def _whole(value: Any) -> Any:
    """Half an emoji, as left by cutting a text short in JavaScript, is not valid Unicode."""
    return value.encode(errors="ignore").decode() if isinstance(value, str) else value
