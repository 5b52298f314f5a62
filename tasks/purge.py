"""Deleting from DVC's remotes and cache the files that hold a post. `mmic purge` runs it.

DVC's own `gc` would delete every older version, and the data of projects that share the remote.
"""

import sys
from itertools import chain

from dvc.repo import Repo

from mmic.dataset.traces import Traces


def purge_copies(traces: Traces) -> None:
    with Repo() as repo, repo.lock:
        pointers = [stage.addressing for stage in repo.index.stages if stage.is_data_source]
        used = repo.used_objs(pointers).values() if pointers else []
        current = {item.value for item in chain.from_iterable(used)}
        remotes = [repo.cloud.get_remote_odb(name) for name in repo.config["remote"]]
        for store in [*remotes, repo.cache.local]:  # the cache last: a second try searches it
            for name in set(store.all()) - current:
                with store.fs.open(store.oid_to_path(name), "rb") as file:
                    holds_it = traces.are_in(file)
                if holds_it:
                    store.delete(name)


if __name__ == "__main__":
    purge_copies(Traces.model_validate_json(sys.stdin.read()))
