"""DVC's local object cache, accessed through its on-disk layout."""

import hashlib
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from mmic.adapters.commands import dvc
from mmic.files import read_json, replacing, write_text

DEFAULT_DIRECTORY = ".dvc/cache"
LISTING_SUFFIX = ".dir"
SHARED_MARKER_NAME = "mmic-shared"


@dataclass(frozen=True)
class ObjectCache:
    """Files named by MD5. A directory is stored as a JSON listing, whose id ends in `.dir`."""

    directory: Path

    def get_path(self, object_id: str) -> Path:
        return self.directory / "files/md5" / object_id[:2] / object_id[2:]

    def has_object(self, object_id: str) -> bool:
        return self.get_path(object_id).is_file()

    def list_listing_ids(self) -> set[str]:
        paths = self.directory.glob(f"files/md5/*/*{LISTING_SUFFIX}")
        return {path.parent.name + path.name for path in paths}

    def read_listing(self, object_id: str) -> dict[str, str]:
        """Return the object id of each file in a directory, by relative path."""
        return {entry["relpath"]: entry["md5"] for entry in read_json(self.get_path(object_id))}

    def expand_id(self, object_id: str) -> set[str]:
        """Return `object_id` and, if it is a listing in this cache, the ids of its files."""
        if object_id.endswith(LISTING_SUFFIX) and self.has_object(object_id):
            return {object_id, *self.read_listing(object_id).values()}
        return {object_id}

    def add_object(self, content: bytes, *, is_listing: bool) -> str:
        """Store `content`, and return its object id."""
        object_id = hashlib.md5(content, usedforsecurity=False).hexdigest()
        if is_listing:
            object_id += LISTING_SUFFIX
        path = self.get_path(object_id)
        if not path.exists():
            self._create_directory(path.parent)
            with replacing(path) as staging_path:
                staging_path.write_bytes(content)
        return object_id

    def delete_object(self, object_id: str) -> None:
        path = self.get_path(object_id)
        try:
            path.unlink(missing_ok=True)
        except PermissionError:  # Windows cannot delete a read-only file
            path.chmod(stat.S_IWRITE)
            path.unlink()

    def is_private_to(self, root: Path) -> bool:
        """Return whether the project in `root` is the only known user of this cache."""
        is_default = self.directory == root.resolve() / DEFAULT_DIRECTORY
        return is_default and not (self.directory / SHARED_MARKER_NAME).exists()

    def _create_directory(self, directory: Path) -> None:
        """Create `directory` with the cache's permissions, so that a group can still share it."""
        if directory == self.directory:
            directory.mkdir(parents=True, exist_ok=True)
        elif not directory.exists():
            self._create_directory(directory.parent)
            directory.mkdir(exist_ok=True)
            directory.chmod(stat.S_IMODE(self.directory.stat().st_mode))


def open_cache(root: Path) -> ObjectCache:
    """Return the cache of the DVC project in `root`."""
    default_directory = root / DEFAULT_DIRECTORY
    config = "\n".join(path.read_text("utf-8") for path in root.glob(".dvc/config*"))
    # Asking DVC takes about a second, and the `check` stage comes here on every run.
    if default_directory.is_dir() and not re.search(r"^\s*dir\s*=", config, re.MULTILINE):
        return ObjectCache(default_directory.resolve())
    return ObjectCache(Path(dvc(root, "cache", "dir").strip()).resolve())


def mark_shared_cache(root: Path) -> None:
    """If the project in `root` uses another project's cache, stop that project from pruning it."""
    directory = open_cache(root).directory
    marker = directory / SHARED_MARKER_NAME
    is_default = directory == root.resolve() / DEFAULT_DIRECTORY
    if directory.match(DEFAULT_DIRECTORY) and not is_default and not marker.exists():
        write_text(marker, f"mmic does not prune this cache, because {root} uses it too.\n")
