"""Changing params.yaml and the raw data together: wholly, or not at all.

The new files are prepared in a draft folder. Moving its params.yaml into place commits the change.
Only renames follow, and if they are cut short, the next command finishes them.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mmic.files import delete, read_json, write_json

DRAFT, LOCK = "data/.draft", "data/work/sources.lock"
PARAMS, PLAN = "params.yaml", "plan.json"


@contextmanager
def transaction(root: Path, paths: list[str]) -> Iterator[Path]:
    """Yield a folder in which to make params.yaml and `paths`. A path that it lacks is deleted."""
    draft = root / DRAFT
    with FileLock(root / LOCK):
        _finish(root)
        try:
            draft.mkdir()
            yield draft
            write_json(draft / PLAN, {path: (draft / path).exists() for path in paths})
            _flush(draft)
            (draft / PARAMS).replace(root / PARAMS)
        finally:
            _finish(root)


def recover(root: Path) -> None:
    """Finish or discard a change whose command was killed."""
    if (root / DRAFT).exists():
        with suppress(Timeout), FileLock(root / LOCK, blocking=False):
            _finish(root)


def _finish(root: Path) -> None:
    draft = root / DRAFT
    if (draft / PLAN).exists() and not (draft / PARAMS).exists():
        for number, (path, stays) in enumerate(read_json(draft / PLAN).items()):
            new, old = draft / path, root / path
            if old.exists() and (new.is_dir() or not stays):
                old.rename(draft / f"old-{number}")
            if new.exists():
                new.replace(old)
    delete(draft / PLAN)  # first, or a half-deleted draft could pass for a committed one
    delete(draft)


def _flush(draft: Path) -> None:
    """After a power cut, a file that was renamed but not flushed can be empty."""
    for path in draft.rglob("*"):
        if path.is_file() and path.stat().st_nlink == 1 and os.access(path, os.W_OK):
            with path.open("ab") as file:
                os.fsync(file.fileno())
