"""A store's immutable Arrow files. A shard that fails the checksum in its name counts as absent."""

import os
import uuid
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from mmic.files import delete, digest_file

MERGED_PREFIX = "merged_"

# Windows cannot delete a file while it is mapped.
_open = pa.OSFile if os.name == "nt" else pa.memory_map


def write_shard(directory: Path, table: pa.Table, *, merged: bool = False) -> None:
    """Write `table` to a new shard in `directory`. A `merged` shard is never merged again."""
    prefix = MERGED_PREFIX if merged else ""
    name = prefix + uuid.uuid4().hex[:8]
    staging_path = directory / f".{name}.partial"
    try:
        with pa.ipc.new_file(str(staging_path), table.schema) as writer:
            writer.write_table(table)
        staging_path.replace(directory / f"{name}-{digest_file(staging_path)}.arrow")
    finally:
        delete(staging_path)


def is_merged(path: Path) -> bool:
    return path.name.startswith(MERGED_PREFIX)


def read_shards(directory: Path | None) -> dict[Path, pa.Table]:
    """Map every intact shard in `directory`."""
    shards = _map_shards(directory)
    return {path: table for path, table in shards.items() if _is_intact(path)}


def read_rows(directory: Path, keys: Collection[str]) -> list[pa.Table]:
    """Return the rows of `keys` in `directory`, checksumming only the shards that hold them."""
    shards = _map_shards(directory)
    chunks = [chunk for table in shards.values() for chunk in table["key"].chunks]
    stored_keys = pa.chunked_array(chunks, pa.string())
    is_requested = pc.is_in(stored_keys, pa.array(keys, pa.string()))
    matches = []
    offset = 0
    for path, table in shards.items():
        mask = is_requested.slice(offset, len(table))
        offset += len(table)
        if pc.any(mask).as_py() and _is_intact(path):
            matches.append(table.filter(mask))
    return matches


def _map_shards(directory: Path | None) -> dict[Path, pa.Table]:
    """Map the shards without checksumming them. Only their `key` column is safe to read."""
    shards = {}
    for path in sorted(directory.glob("*.arrow")) if directory else []:
        # A shard may be damaged, or be pruned by another process after it was listed.
        with suppress(OSError, KeyError, UnicodeDecodeError, pa.ArrowException):
            table = _map_table(path)
            table["key"].validate(full=True)
            if table["key"].type == pa.string():
                shards[path] = table
    return shards


def _map_table(path: Path) -> pa.Table:
    with _open(str(path)) as file:
        return pa.ipc.open_file(file).read_all()


def _is_intact(path: Path) -> bool:
    try:
        return _verify_shard(path, path.stat().st_ctime_ns)
    except (OSError, pa.ArrowException):
        return False


@cache
def _verify_shard(path: Path, change_time_ns: int) -> bool:
    if checksum := path.stem.partition("-")[2]:
        return checksum == digest_file(path)
    _map_table(path).validate(full=True)  # earlier releases wrote no checksum
    return True
