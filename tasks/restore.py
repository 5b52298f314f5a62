"""Filling a new project's cache from another project's cache and remotes, for `mmic restore`.

Usage: python -m tasks.restore SOURCE_ROOT POINTER...

It prints a JSON report. The source project is only read, and its remotes are not written to the
new project's configuration.
"""

import json
import sys
from pathlib import Path

from dvc.config import Config
from dvc.repo import Repo

from mmic.adapters.dvc_cache import open_cache
from mmic.settings import read_yaml

CACHE_REMOTE = "mmic-project-cache"


def fetch_objects(source_root: Path, pointers: list[Path]) -> dict[str, str]:
    """Fetch all that can be found of `pointers`, and return each unreadable remote's error."""
    source_config = Config(str(source_root / ".dvc"))
    cache_directory = source_config["cache"].get("dir") or source_root / ".dvc/cache"
    remotes = {CACHE_REMOTE: {"url": str(cache_directory)}, **source_config["remote"]}
    listing_ids = [read_yaml(pointer)["outs"][0]["md5"] for pointer in pointers]
    cache = open_cache(Path.cwd())
    errors: dict[str, str] = {}

    def fetch_from_remotes(repo: Repo, object_ids: set[str]) -> None:
        for name in remotes:
            missing_ids = [object_id for object_id in object_ids if not cache.has_object(object_id)]
            if not missing_ids or name in errors:
                continue
            try:
                _copy_objects(repo, name, missing_ids)
            except Exception as error:  # each remote's plug-in raises its own types
                errors[name] = str(error)

    with Repo(config={"remote": remotes}) as repo:
        fetch_from_remotes(repo, set(listing_ids))
        fetch_from_remotes(repo, set[str]().union(*map(cache.expand_id, listing_ids)))
    return errors


def _copy_objects(repo: Repo, remote_name: str, object_ids: list[str]) -> None:
    """Copy objects one by one: `dvc fetch` assumes that a remote with a listing has its files."""
    remote = repo.cloud.get_remote_odb(remote_name)
    for object_id in object_ids:
        if remote.exists(object_id):
            # A damaged copy fails verification and is dropped, so the next remote is tried.
            repo.cache.local.add(remote.oid_to_path(object_id), remote.fs, object_id, verify=True)


if __name__ == "__main__":
    remote_errors = fetch_objects(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
    print(json.dumps(remote_errors))
