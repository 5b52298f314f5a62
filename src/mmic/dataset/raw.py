"""The stored form of what users add: a folder a source, and in it a numbered folder a batch.

    real411/0003/batch.json         format version, date added, ids that were repeated
                 posts.parquet      the rows of that export that were new or had changed
                 export.parquet     all of its rows as they were read, if that is not the same
                 pictures-000.zip   their attachments, named by content
                 entries.parquet    in a batch from the desk, its rulings and undos
            withdrawn.json          ids, messages and exports that must not come back

Numbers run across all sources, so they give the order in which batches were added.
"""

import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from mmic.files import digest_json, read_versioned, replacing, write_json
from mmic.media.attachments import file_key, picture_at
from mmic.media.images import ReadPicture
from mmic.media.text import SKIP
from mmic.sources.posts import FIELDS, as_posts, read_posts, same_posts, write_posts

FORMAT = 3
SHARD_BYTES = 500_000_000
ENTRY_COLUMNS = ["id", "time", "rating", "content_key"]


class Origin(StrEnum):
    """Where a batch came from."""

    EXPORT = "export"
    CORRECTION = "correction"
    DESK = "desk"
    DESK_WITHOUT_ENTRIES = "desk without entries"  # format 2 stored only the resulting verdicts


def get_origin(about: dict[str, Any], *, has_entries: bool) -> Origin:
    if about.get("desk"):
        return Origin.DESK if has_entries else Origin.DESK_WITHOUT_ENTRIES
    return Origin.CORRECTION if about.get("corrections") else Origin.EXPORT


@dataclass(frozen=True)
class Batch:
    rows: pd.DataFrame
    export: pd.DataFrame
    about: dict[str, Any]
    entries: pd.DataFrame | None = None

    @property
    def origin(self) -> Origin:
        return get_origin(self.about, has_entries=self.entries is not None)


@dataclass(frozen=True)
class SourceHistory:
    """Everything that a source's batches state, oldest first.

    Attributes:
        rows: The stored rows, each with the `batch`, `origin` and `added` time of its batch.
        entries: The desk's entries, as `ENTRY_COLUMNS` and `batch`.
        about: The content of batch.json, by batch number.
    """

    rows: pd.DataFrame
    entries: pd.DataFrame
    about: dict[int, dict[str, Any]]

    def select_posts(self, post_ids: pd.Series) -> "SourceHistory":
        rows = self.rows[self.rows["id"].isin(post_ids)]
        entries = self.entries[self.entries["id"].isin(post_ids)]
        return replace(self, rows=rows, entries=entries)

    def append_rows(
        self, rows: pd.DataFrame, batch_number: int, origin: Origin, added_time: str
    ) -> "SourceHistory":
        new_rows = rows[FIELDS].assign(batch=batch_number, origin=str(origin), added=added_time)
        return replace(self, rows=pd.concat([self.rows, new_rows], ignore_index=True))


def compute_message_key(post_id: str, text: str, attachment_keys: Sequence[str]) -> str:
    """Return the key by which withdrawn.json names one message under `post_id`."""
    return digest_json([post_id, text, sorted(attachment_keys)])


@dataclass(frozen=True)
class RawSource:
    folder: Path

    @property
    def batches(self) -> dict[int, Path]:
        found = self.folder.glob("[0-9]*/batch.json")
        return dict(sorted((int(path.parent.name), path.parent) for path in found))

    def _folder(self, number: int) -> Path:
        return self.folder / f"{number:04}"

    def about(self, batch: int) -> dict[str, Any]:
        return read_versioned(self._folder(batch) / "batch.json", FORMAT)

    def rows(self) -> pd.DataFrame:
        """Every stored row, oldest first, with its batch."""
        tables = [as_posts(pd.DataFrame()).assign(batch=0)]
        for number, folder in self.batches.items():
            tables.append(_read(folder / "posts.parquet").assign(batch=number))
        return pd.concat(tables, ignore_index=True)

    def read_history(self) -> SourceHistory:
        about = {number: self.about(number) for number in self.batches}
        entry_tables = [pd.DataFrame(columns=ENTRY_COLUMNS, dtype="str").assign(batch=0)]
        origins = {}
        for number in about:
            entries = self._read_entries(number) if about[number].get("desk") else None
            origins[number] = str(get_origin(about[number], has_entries=entries is not None))
            if entries is not None:
                entry_tables.append(entries.assign(batch=number))
        rows = self.rows()
        rows["origin"] = rows["batch"].map(origins).astype("str")
        rows["added"] = rows["batch"].map({n: about[n]["added"] for n in about}).astype("str")
        return SourceHistory(rows, pd.concat(entry_tables, ignore_index=True), about)

    def _read_entries(self, batch: int) -> pd.DataFrame | None:
        path = self._folder(batch) / "entries.parquet"
        return pd.read_parquet(path) if path.exists() else None

    def export(self, batch: int) -> pd.DataFrame:
        """The batch's rows with those that it only repeated, which format 1 did not keep."""
        whole = self._folder(batch) / "export.parquet"
        return _read(whole if whole.exists() else whole.with_name("posts.parquet"))

    def batch(self, number: int) -> Batch:
        rows = _read(self._folder(number) / "posts.parquet")
        return Batch(rows, self.export(number), self.about(number), self._read_entries(number))

    def repeated(self) -> list[str]:
        """An id for each stored row that its export had more than once."""
        listed = {n: ids for n in self.batches if (ids := self.about(n)["repeated"])}
        stored = {n: set(self.batch(n).rows["id"]) for n in listed}
        return [id for n, ids in listed.items() for id in ids if id in stored[n]]

    def withdrawn(self) -> dict[str, Any]:
        path = self.folder / "withdrawn.json"
        stored_record = read_versioned(path, FORMAT) if path.exists() else {}
        empty_record: dict[str, Any] = {"ids": [], "messages": [], "exports": []}
        return empty_record | stored_record

    def withdraw(
        self, ids: Iterable[str] = (), messages: Iterable[str] = (), exports: Iterable[str] = ()
    ) -> None:
        record = self.withdrawn()
        record["format"] = FORMAT
        record["ids"] = sorted({*record["ids"], *ids})
        record["messages"] = sorted({*record["messages"], *messages})
        record["exports"] = sorted({*record["exports"], *exports})
        write_json(self.folder / "withdrawn.json", record)

    def find_withdrawn_rows(self, export: pd.DataFrame) -> pd.Series:
        """Return whether each row of `export` is a post or a message that must not come back."""
        record = self.withdrawn()
        is_withdrawn = export["id"].isin(record["ids"])
        if record["messages"]:
            keys = map(compute_message_key, export["id"], export["text"], export["images"])
            is_withdrawn |= pd.Series(keys, export.index, dtype="str").isin(record["messages"])
        return is_withdrawn

    def write_batch(self, number: int, batch: Batch, keys: list[str], read: ReadPicture) -> None:
        with replacing(self._folder(number)) as draft:
            write_posts(batch.rows[FIELDS], draft / "posts.parquet")
            if not same_posts(batch.rows, batch.export):
                write_posts(batch.export[FIELDS], draft / "export.parquet")
            if batch.entries is not None:
                batch.entries[ENTRY_COLUMNS].to_parquet(draft / "entries.parquet", index=False)
            write_pictures(draft, keys, read)
            write_json(draft / "batch.json", batch.about | {"format": FORMAT})


def _read(file: Path) -> pd.DataFrame:
    posts = read_posts(file)
    if read_versioned(file.with_name("batch.json"), FORMAT)["format"] > 1:
        return posts
    # Format 1 lacks some columns, and its complaints may still end in "SKIP".
    text, is_complaint = posts["text"], posts["topics"] != ""
    return as_posts(
        posts.assign(text=text.mask(is_complaint, text.str.replace(SKIP, "", regex=True)))
    )


def next_batch(raw: Path) -> int:
    return 1 + max((int(path.parent.name) for path in raw.glob("*/[0-9]*/batch.json")), default=0)


def write_pictures(folder: Path, keys: list[str], read: ReadPicture) -> None:
    """Pack pictures into a few large files, which DVC handles far faster than many small ones."""
    waiting, shard = keys[::-1], 0
    while waiting:
        with zipfile.ZipFile(folder / f"pictures-{shard:03}.zip", "w") as pack:
            size = 0
            while waiting and size < SHARD_BYTES:
                key = waiting.pop()
                pack.writestr(zipfile.ZipInfo(key), data := read(key))
                size += len(data)
        shard += 1


class StoredPictures:
    """Reads the pictures that are packed in the batches of some sources."""

    def __init__(self, *sources: Path) -> None:
        self._sources = sources
        # Few stay open, because years of daily batches outnumber a process's file handles.
        self._open = lru_cache(maxsize=64)(zipfile.ZipFile)

    @cached_property
    def _packs(self) -> dict[str, Path]:
        paths = (path for folder in self._sources for path in folder.glob("[0-9]*/pictures-*.zip"))
        return {key: path for path in paths for key in self._open(path).namelist()}

    def keys_in(self, batch: Path) -> set[str]:
        packs = batch.glob("pictures-*.zip")
        return {key for pack in packs for key in self._open(pack).namelist()}

    def close(self) -> None:
        """Windows cannot move a folder in which a file is open."""
        self._open.cache_clear()

    def __contains__(self, key: object) -> bool:
        return file_key(str(key)) in self._packs

    def __call__(self, key: str) -> bytes:
        return picture_at(key, lambda key: self._open(self._packs[key]).read(key))
