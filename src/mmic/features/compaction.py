"""Pruning and merging a store's shards, while rewriting as few bytes as possible.

DVC keeps every shard that it has seen, and a listing of the directory for every run. Rewriting a
shard costs its size once, and not merging it costs about 130 bytes in each later listing.
"""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from mmic.features.shards import is_merged, read_shards, write_shard
from mmic.files import delete

# Small shards are merged when this many have accumulated. No row is merged twice.
MERGE_SHARD_COUNT = 16
SMALL_SHARD_BYTES = 256_000


def prune_shards(directory: Path, live_keys: Iterable[str], *, exact: bool) -> None:
    """Delete damaged shards, duplicate rows and the rows whose key is not in `live_keys`.

    Unless `exact`, a shard is left as it is while more than half of its rows are live.
    """
    shards = read_shards(directory)
    for path in [*directory.glob("*.arrow"), *directory.glob(".*.partial")]:
        if path not in shards:
            delete(path)
    unseen_keys = set(live_keys)
    for path, table in shards.items():
        keys = table["key"].to_pylist()
        is_live = [key in unseen_keys for key in keys]
        unseen_keys.difference_update(keys)
        live_count = sum(is_live)
        if live_count == len(keys) or (not exact and live_count > len(keys) / 2):
            continue
        if live_count:
            write_shard(directory, table.filter(pa.array(is_live)), merged=is_merged(path))
        delete(path)


def merge_small_shards(directory: Path) -> None:
    """Replace the small shards that were never merged with one, if there are enough of them."""
    unmerged_paths = [path for path in directory.glob("*.arrow") if not is_merged(path)]
    if len(unmerged_paths) < MERGE_SHARD_COUNT:
        return
    small_shards = {
        path: table
        for path, table in read_shards(directory).items()
        if table.nbytes < SMALL_SHARD_BYTES and path in unmerged_paths
    }
    if len(small_shards) < MERGE_SHARD_COUNT:
        return
    write_shard(directory, pa.concat_tables(small_shards.values()).combine_chunks(), merged=True)
    for path in small_shards:
        delete(path)
