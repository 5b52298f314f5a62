"""Results cached by content key, in immutable, memory-mapped Arrow shards."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mmic.features.compaction import merge_small_shards, prune_shards
from mmic.features.shards import read_rows, read_shards, write_shard
from mmic.files import delete, digest_json, read_json, write_json
from mmic.media.attachments import file_key
from mmic.parallel import in_threads, progress
from mmic.storage.withdrawals import can_defer_deletion

Compute = Callable[[list[str]], Iterable[pa.Table]]  # yields tables with a `key` column
Located = tuple[pa.Table, pa.Array]  # a table that stays on disk, and rows of it

SAVE_EVERY_SECONDS = 20
SHARD_BYTES = 250_000_000


class Store:
    """What one computation gave for each key. Without a root, it is kept in memory.

    `read_from` has the roots of other stores, from which a result is copied rather than computed.
    What the store under `base` has is used where it lies.
    """

    def __init__(
        self,
        root: Path | None,
        name: str,
        recipe: dict[str, Any],
        read_from: Sequence[Path] = (),
        base: Path | None = None,
    ) -> None:
        self.name = name
        self.recipe = recipe
        title = f"{name}-{digest_json(recipe)[:12]}"
        self.folder = root / title if root else None
        self._read_from = [other / title for other in read_from if other != root]
        self._base = base / title if base else None
        self._memory: list[pa.Table] = []

    @property
    def is_new(self) -> bool:
        if self._base and self._base.exists():
            return False
        return bool(self.folder and not self.folder.exists())

    def lacking(self, keys: Sequence[str]) -> list[str]:
        """The keys that are yet to be computed, once the other stores have given what they have."""
        asked = pa.array(keys, pa.string())
        known = pa.chunked_array([c for t in self._tables() for c in t["key"].chunks], pa.string())
        # Hashing the few keys that are asked for is quicker than hashing all that are known.
        held = known.filter(pc.is_in(known, asked))
        missing = dict.fromkeys(asked.filter(pc.invert(pc.is_in(asked, held))).to_pylist())
        for directory in self._read_from:
            if not missing:
                break
            matches = read_rows(directory, list(missing))
            for table in matches:
                for key in table["key"].to_pylist():
                    missing.pop(key, None)
            self._save_as_they_come(matches)
        return list(missing)

    def locate(self, keys: Sequence[str], compute: Compute) -> Located:
        """Compute only the keys that are not yet stored, and say where each key's row is."""
        if missing := self.lacking(keys):
            self._save_as_they_come(compute(missing))
        table = pa.concat_tables(self._tables() or [pa.table({"key": pa.array([], pa.string())})])
        return table, pc.index_in(pa.array(keys, pa.string()), table["key"].combine_chunks())

    def tidy(self, live_keys: Iterable[str]) -> None:
        """Delete the rows whose key is not in `live_keys`, and merge small shards.

        In a stage's output, deletion is deferred while nothing has been withdrawn: see
        `mmic.storage.withdrawals`.
        """
        if self.folder:
            exact = not can_defer_deletion(self.folder.parent)
            prune_shards(self.folder, live_keys, exact=exact)
            merge_small_shards(self.folder)

    def forget(self, keys: set[str]) -> None:
        """Delete the rows of `keys` now. An attachment's key also covers the images in it."""
        if self.folder:
            stored_keys = (key for table in self._tables() for key in table["key"].to_pylist())
            live_keys = {key for key in stored_keys if file_key(key) not in keys}
            prune_shards(self.folder, live_keys, exact=True)

    def forget_other_recipes(self) -> None:
        """Nothing tidies what an earlier version stored, so withdrawn posts would stay in it."""
        for folder in self.folder.parent.glob(f"{self.name}-*") if self.folder else []:
            if folder != self.folder:
                delete(folder)

    def _tables(self) -> list[pa.Table]:
        return [
            *self._memory,
            *read_shards(self.folder).values(),
            *read_shards(self._base).values(),
        ]

    def _save_as_they_come(self, results: Iterable[pa.Table]) -> None:
        waiting: list[pa.Table] = []
        last_save, size = time.monotonic(), 0
        try:
            for result in results:
                waiting.append(result)
                size += result.nbytes
                if time.monotonic() - last_save > SAVE_EVERY_SECONDS or size > SHARD_BYTES:
                    self._save(waiting)
                    last_save, size = time.monotonic(), 0
        finally:  # an interrupted run keeps what it had done
            self._save(waiting)

    def _save(self, waiting: list[pa.Table]) -> None:
        """Empty `waiting` into one shard."""
        tables = [table for table in waiting if len(table)]
        waiting.clear()
        if not tables:
            return
        table = pa.concat_tables(tables).combine_chunks()
        if not self.folder:
            self._memory.append(table)
            return
        write_json(self.folder / "recipe.json", self.recipe)
        write_shard(self.folder, table)


def stores_in(root: Path) -> list[Store]:
    """Every store in a folder, also those of encoders that are no longer in use."""
    recipes = sorted(root.glob("*/recipe.json"))
    return [Store(root, file.parent.name.rpartition("-")[0], read_json(file)) for file in recipes]


def cached_rows(
    store: Store, keys: Sequence[str], examine: Callable[[str], dict[str, Any]], title: str
) -> pd.DataFrame:
    """Return a row for each of `keys`, and prune the other rows from `store`."""

    def compute(missing: list[str]) -> Iterator[pa.Table]:
        rows = in_threads(lambda key: {"key": key, **examine(key)}, missing)
        return (pa.Table.from_pylist([row]) for row in progress(rows, title, len(missing)))

    table, places = store.locate(keys, compute)
    found: pd.DataFrame = table.take(places).to_pandas()
    store.tidy(keys)
    store.forget_other_recipes()
    return found.set_index("key")
