"""Recognizing a post that must be erased, in any file that mmic has written."""

import json
from contextlib import suppress
from functools import cached_property
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from mmic.domain.desk_log import CoveredPost, Erasure, split_post_key
from mmic.media.attachments import file_key
from mmic.sources.erasure.matching import PostMatcher, PostVersion
from mmic.sources.posts import column_of_lists
from mmic.storage import desk_snapshots

COLUMNS = ["source", "id", "text", "image_text", "images"]
HEADER_BYTES = 40


def read_stored_posts(file: BinaryIO) -> pd.DataFrame:
    """Return `COLUMNS` of the posts in a table from any stage. A raw batch names no source."""
    with suppress(pa.ArrowException):
        table = pq.ParquetFile(file)
        column_names = set(table.schema_arrow.names)
        if {"id", "text", "images"} <= column_names:
            posts = table.read(sorted(column_names & {*COLUMNS, "details"})).to_pandas()
            if "details" in posts:
                posts = posts[posts["details"] == ""]  # The others are fact-checks.
            file_keys = (dict.fromkeys(map(file_key, keys)) for keys in posts["images"])
            posts = posts.assign(images=column_of_lists(file_keys, posts.index))
            return posts.reindex(columns=COLUMNS, fill_value="")
    return pd.DataFrame(columns=COLUMNS, dtype="str")


class Traces(BaseModel):
    """What identifies the posts of one purge.

    Attributes:
        query: The words that the user gave, or "" if they gave an id.
        versions: The stored forms of the posts.
        post_keys: SOURCE/ID of the posts that are erased with all their rulings.
        kept_post_keys: SOURCE/ID of the copies that share an id with the posts, and stay.
        content_keys: The keys that tie rulings to `versions`.
        attachment_keys: The attachments that no other post has.
        quoting_attachment_keys: The attachments in which `query` can be read or heard.
        vector_keys: The keys of the posts' texts in the feature stores.
    """

    query: str
    versions: frozenset[PostVersion]
    post_keys: set[str]
    kept_post_keys: set[str]
    content_keys: set[str]
    attachment_keys: set[str]
    quoting_attachment_keys: frozenset[str]
    vector_keys: set[str]

    @cached_property
    def matcher(self) -> PostMatcher:
        return PostMatcher(self.query, self.versions, self.quoting_attachment_keys)

    @property
    def store_keys(self) -> set[str]:
        return self.attachment_keys | self.vector_keys

    def build_erasure(self) -> Erasure:
        """Return the erasure for this project's own log and snapshots."""
        return Erasure(
            lambda post: post.key in self.post_keys or self._is_ruling_on_version(post),
            self.matcher.is_quoted_in,
        )

    def are_in(self, file: BinaryIO) -> bool:
        """Return whether `file` holds a post. It goes by content: DVC's copies have no names."""
        header = file.read(HEADER_BYTES)
        with suppress(pa.ArrowException, BadZipFile):
            if header.startswith(b"PK"):
                return not self.attachment_keys.isdisjoint(ZipFile(file).namelist())
            if header.startswith(b"ARROW1"):
                return self._are_in_store(pa.ipc.open_file(file).read_all())
            if header.startswith(b"PAR1"):
                posts = read_stored_posts(file)
                if len(posts):
                    return self._are_in_posts(posts)
                return self._are_in_store(pq.ParquetFile(file).read())
        if desk_snapshots.KIND.encode() in header:
            return self._are_in_snapshot(header + file.read())
        return False

    def _is_ruling_on_version(self, post: CoveredPost) -> bool:
        has_id = split_post_key(post.key)[1] in self.matcher.versions_by_id
        return (
            has_id and post.content_key in self.content_keys and post.key not in self.kept_post_keys
        )

    def _are_in_posts(self, posts: pd.DataFrame) -> bool:
        candidates = posts[posts["id"].isin(self.matcher.versions_by_id.keys())]
        return any(
            text == version.text != "" or not version.attachment_keys.isdisjoint(images)
            for post_id, text, images in candidates[["id", "text", "images"]].to_numpy()
            for version in self.matcher.versions_by_id[post_id]
        )

    def _are_in_store(self, table: pa.Table) -> bool:
        """The rows of a feature store, and those of the scan, are named by key."""
        key_columns = [name for name in ("key", "__index_level_0__") if name in table.column_names]
        return any(
            not self.store_keys.isdisjoint(map(file_key, table[name].to_pylist()))
            for name in key_columns
        )

    def _are_in_snapshot(self, data: bytes) -> bool:
        """A remote may be shared with a project that has the same post keys for other content."""
        erasure = Erasure(
            lambda post: (
                self._is_ruling_on_version(post)
                or (post.key in self.post_keys and not post.content_key)
            ),
            self.matcher.is_quoted_in,
        )
        records = desk_snapshots.parse_records(json.loads(data))
        return any(erasure.apply_to(record) != record for record in records)
