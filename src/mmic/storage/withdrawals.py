"""Deciding when a stage must delete every unused row from its stores.

Deleting a row rewrites its shard, and DVC keeps both versions. Stages therefore defer the deletion
of rows that have only fallen out of use, and delete all of them after `mmic remove`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mmic.files import delete, digest_file, digest_json, write_text
from mmic.project import Project

# Holds the withdrawal digest for which the directory's stores have no withdrawn row.
MARKER_NAME = "withdrawals"


def compute_withdrawal_digest(project: Project, source_names: Iterable[str]) -> str:
    """Return a digest that changes when a post, batch or source in `source_names` is withdrawn.

    Adding a batch to an existing source does not change it.
    """
    if project.is_demo:
        return "demo"
    digests = {}
    for name in source_names:
        directory = project.raw / name
        # The first batch distinguishes a source from an earlier one with the same name.
        first_batch = sorted(directory.glob("[0-9]*/batch.json"))[:1]
        paths = [*first_batch, *directory.glob("withdrawn.json")]
        digests[name] = [digest_file(path) for path in paths]
    return digest_json(digests)


def can_defer_deletion(root: Path) -> bool:
    """Return whether the stores under `root` may keep rows that are no longer requested."""
    return (root / MARKER_NAME).exists()


@contextmanager
def apply_withdrawals(root: Path, withdrawal_digest: str) -> Iterator[None]:
    """Make pruning under `root` exact in this block, if `withdrawal_digest` is new to it.

    The block must prune every store under `root`. If it fails, the next run is exact too.
    """
    marker = root / MARKER_NAME
    if marker.exists() and marker.read_text(encoding="utf-8") != withdrawal_digest:
        delete(marker)
    yield
    if not marker.exists():
        write_text(marker, withdrawal_digest)
