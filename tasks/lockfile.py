"""Keeping dvc.lock in a state that a clone can pull. Also runs as `python -m tasks.lockfile`."""

from pathlib import Path

from mmic.adapters.dvc_cache import ObjectCache, open_cache
from mmic.adapters.dvc_lock import (
    Output,
    OutputEntry,
    add_placeholders,
    create_placeholder,
    list_cached_outputs,
    read_object_ids,
    write_pending_outputs,
)
from mmic.errors import exit_on_error
from mmic.services.cache_pruning import REPRODUCIBLE_STAGES
from tasks.remotes import find_unpushed_ids, open_repo


def repair_lockfile(root: Path) -> None:
    """Replace each stage output that is in neither the cache nor the default remote.

    `mmic purge` erases such objects, and the study's would be missing until its next run. A
    persistent output is stored again from the working tree, and any other gets a placeholder.
    """
    add_placeholders(root)
    cache = open_cache(root)
    entries = {}
    for output in _find_lost_outputs(root, cache):
        if output.persist and (root / output.path).exists():
            entries[output] = _store_output(root, output)
        else:
            entries[output] = create_placeholder(cache, output)
    if entries:
        write_pending_outputs(root, entries)


def _find_lost_outputs(root: Path, cache: ObjectCache) -> list[Output]:
    object_ids = read_object_ids(root)
    uncached_ids = {}
    for output in list_cached_outputs(root):
        if output.stage in REPRODUCIBLE_STAGES:
            expanded_ids = cache.expand_id(object_ids[output.stage, output.path])
            uncached_ids[output] = {name for name in expanded_ids if not cache.has_object(name)}
    all_uncached_ids = set[str]().union(*uncached_ids.values())
    if not all_uncached_ids:
        return []
    lost_ids = find_unpushed_ids(root, all_uncached_ids)
    return [output for output, ids in uncached_ids.items() if ids & lost_ids]


def _store_output(root: Path, output: Output) -> OutputEntry:
    """Copy one output to the cache. `dvc commit` would need all of its stage's files to exist."""
    with open_repo(root, "dvc commit") as repo, repo.lock, repo.scm_context(quiet=True):
        (dvc_output,) = repo.find_outs_by_path(str(root / output.path))
        dvc_output.save()
        dvc_output.commit(relink=False)
        return {
            "path": output.path,
            "hash": "md5",
            "md5": dvc_output.hash_info.value,
            "size": dvc_output.meta.size,
        }


if __name__ == "__main__":
    with exit_on_error():
        repair_lockfile(Path.cwd())
