"""The user's cache of models converted for ONNX Runtime or CTranslate2.

Each entry is a directory with a manifest of its files. A file is hashed when it is written, and
again only if its size or timestamps have changed, so that a warm start reads no weights.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from mmic.features.hub import identify_model
from mmic.files import digest_file, digest_json, read_json, replacing, write_json

MANIFEST = "manifest.json"


def get_entry_directory(runtime: str, encoder: str, options: Any) -> Path:
    """Return the directory for `encoder`, converted for `runtime` with `options`."""
    return user_cache_path("mmic") / runtime / digest_json([identify_model(encoder), options])


@contextmanager
def write_entry(directory: Path) -> Iterator[Path]:
    """Yield a path at which to create the entry, which then replaces `directory` atomically."""
    with replacing(directory) as staging_path:
        yield staging_path
        manifest = {}
        for path in filter(Path.is_file, staging_path.rglob("*")):
            # After a power cut, an unflushed file can have its recorded size and no content.
            with path.open("r+b") as file:
                os.fsync(file.fileno())
            name = path.relative_to(staging_path).as_posix()
            manifest[name] = {"digest": digest_file(path), "stat": _get_stat(path)}
        write_json(staging_path / MANIFEST, {"files": manifest, "names": digest_json([*manifest])})
        if directory.is_file():
            directory.unlink()


def is_entry_intact(directory: Path) -> bool:
    """Return whether `directory` holds every file of its manifest, unchanged."""
    try:
        manifest = read_json(directory / MANIFEST)
        if manifest["names"] != digest_json([*manifest["files"]]):
            return False
        has_new_stats = False
        for name, record in manifest["files"].items():
            stat = _get_stat(directory / name)
            if stat == record["stat"]:
                continue
            if digest_file(directory / name) != record["digest"]:
                return False
            record["stat"] = stat
            has_new_stats = True
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False
    if has_new_stats:  # the cache was copied or restored
        with suppress(OSError):
            write_json(directory / MANIFEST, manifest)
    return True


def _get_stat(path: Path) -> list[int]:
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
