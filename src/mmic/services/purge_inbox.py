"""Erasing a post from the original files in the inbox, and from the archives among them."""

import os
import shutil
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from mmic.files import digest, replacing
from mmic.sources.erasure.archives import (
    ARCHIVE_SUFFIXES,
    UnreadableArchiveError,
    iterate_members,
    rewrite_archive,
)
from mmic.sources.erasure.files import SEARCHED_SUFFIXES, erase_from_file
from mmic.sources.erasure.matching import PostMatcher
from mmic.sources.paths import ADDRESS, SEPARATOR

MAX_ARCHIVE_DEPTH = 4


@dataclass
class InboxErasure:
    """The edits that erase a post from the inbox. Paths are relative to the inbox.

    The path of an archive's member continues the archive's own, as in done/a.zip/export.csv.

    Attributes:
        edits: By path, the new content of a file, or None if it is deleted.
        match_counts: By path, the number of rows or messages that an edit removes.
        uneditable_paths: The files that hold the post, in a format that cannot be edited.
        unsearched_paths: The files that could not be opened.
    """

    edits: dict[PurePosixPath, bytes | None] = field(default_factory=dict)
    match_counts: dict[PurePosixPath, int] = field(default_factory=dict)
    uneditable_paths: list[PurePosixPath] = field(default_factory=list)
    unsearched_paths: set[PurePosixPath] = field(default_factory=set)


def plan_inbox_erasure(
    inbox: Path, matcher: PostMatcher, erased_keys: Collection[str], kept_keys: Collection[str]
) -> InboxErasure:
    """Find every copy of the post in `inbox`, and change nothing.

    Args:
        inbox: The inbox directory.
        matcher: Recognizes the post.
        erased_keys: The keys of the attachments that only the post has.
        kept_keys: The keys of the attachments of the other stored posts.
    """
    erasure = InboxErasure()
    content_keys = {
        path: digest(data)
        for path, data in _iterate_files(inbox, erasure)
        if path.suffix.lower() not in SEARCHED_SUFFIXES
    }
    attachment_index = _AttachmentIndex(content_keys)
    erased_paths = {path for path, key in content_keys.items() if key in erased_keys}
    kept_paths = {path for path, key in content_keys.items() if key in kept_keys}
    for path, data in _iterate_files(inbox, erasure):
        if path.suffix.lower() not in SEARCHED_SUFFIXES:
            continue
        result = erase_from_file(
            path, data, matcher, partial(attachment_index.resolve, path.parent)
        )
        erased_paths |= result.erased_attachments
        kept_paths |= result.kept_attachments
        if not result.is_readable:
            erasure.unsearched_paths.add(path)
        elif result.content != data:
            erasure.edits[path] = result.content
            erasure.match_counts[path] = max(result.match_count, 1)
        if result.has_remainder:
            erasure.uneditable_paths.append(path)
    erasure.edits |= dict.fromkeys(sorted(erased_paths - kept_paths))
    return erasure


def apply_inbox_erasure(inbox: Path, erasure: InboxErasure) -> None:
    """Apply the edits. A file keeps its modification time, which orders the inbox.

    Attachments go first: after an interruption, the rows that remain still identify them.
    """
    edited_paths = {parent for path in erasure.edits for parent in (path, *path.parents)}
    files = [file for file in _list_files(inbox) if _relativize(file, inbox) in edited_paths]
    files.sort(key=lambda file: _relativize(file, inbox) in erasure.match_counts)
    for file in files:
        content = _edit_content(_relativize(file, inbox), file.read_bytes(), erasure, edited_paths)
        if content is None:
            file.unlink()
            continue
        with replacing(file) as staging_path:
            staging_path.write_bytes(content)
            shutil.copystat(file, staging_path)


class _AttachmentIndex:
    """Finds the files that a row names, as reading the table in the inbox found them."""

    def __init__(self, content_keys: dict[PurePosixPath, str]) -> None:
        self._content_keys = content_keys
        self._paths = {_fold_path(path): path for path in content_keys}
        self._find_paths = cache(self._find_paths_uncached)

    def resolve(self, directory: PurePosixPath, cells: Sequence[str]) -> dict[PurePosixPath, str]:
        """Return the files that `cells`, of a table in `directory`, name, with their keys."""
        cells = [cell for cell in cells if "." in cell] if self._paths else []
        paths = (path for cell in cells for path in self._find_paths(directory, cell))
        return {path: self._content_keys[path] for path in paths}

    def _find_paths_uncached(self, directory: PurePosixPath, cell: str) -> list[PurePosixPath]:
        paths = []
        for name in {cell, *SEPARATOR.split(ADDRESS.sub(";", cell))}:
            parts = PureWindowsPath(name.strip(" \t\r\"'[]")).parts
            # A table that moved to done/ has left its shared attachments at the top of the inbox.
            candidates = (
                _fold_path(base.joinpath(*parts[start:]))
                for start in range(len(parts))
                for base in (directory, PurePosixPath())
            )
            if match := next((path for path in candidates if path in self._paths), None):
                paths.append(self._paths[match])
        return paths


def _fold_path(path: PurePosixPath) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def _list_files(inbox: Path) -> list[Path]:
    """A symbolic link leads to a file outside the project, which is left alone."""
    return sorted(path for path in inbox.rglob("*") if path.is_file() and not path.is_symlink())


def _relativize(file: Path, inbox: Path) -> PurePosixPath:
    return PurePosixPath(file.relative_to(inbox).as_posix())


def _join_member(archive_path: PurePosixPath, member_name: str) -> PurePosixPath:
    return archive_path / member_name.lstrip("/")


def _iterate_files(inbox: Path, erasure: InboxErasure) -> Iterator[tuple[PurePosixPath, bytes]]:
    for file in _list_files(inbox):
        if os.access(file, os.R_OK):
            yield from _expand_archives(_relativize(file, inbox), file.read_bytes(), erasure, 0)
        else:
            erasure.unsearched_paths.add(_relativize(file, inbox))


def _expand_archives(
    path: PurePosixPath, data: bytes, erasure: InboxErasure, depth: int
) -> Iterator[tuple[PurePosixPath, bytes]]:
    if path.suffix.lower() not in ARCHIVE_SUFFIXES:
        yield path, data
        return
    try:
        if depth >= MAX_ARCHIVE_DEPTH:
            raise UnreadableArchiveError
        members = list(iterate_members(path, data))
    except UnreadableArchiveError:
        erasure.unsearched_paths.add(path)
        return
    for name, content in members:
        yield from _expand_archives(_join_member(path, name), content, erasure, depth + 1)


def _edit_content(
    path: PurePosixPath, data: bytes, erasure: InboxErasure, edited_paths: set[PurePosixPath]
) -> bytes | None:
    if path in erasure.edits:
        return erasure.edits[path]
    member_edits = {
        name: _edit_content(_join_member(path, name), content, erasure, edited_paths)
        for name, content in iterate_members(path, data)
        if _join_member(path, name) in edited_paths
    }
    return rewrite_archive(path, data, member_edits)
