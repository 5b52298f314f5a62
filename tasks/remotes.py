"""The operations on DVC's remotes for which its command line has no option.

DVC is imported inside the functions, because most scheduled runs call none of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmic.adapters.commands import ToolError

if TYPE_CHECKING:
    from dvc.repo import Repo


@contextmanager
def open_repo(root: Path, operation: str, **options: Any) -> Iterator[Repo]:
    """Open the DVC project in `root`, and report DVC's errors as a failure of `operation`."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(root), **options) as repo:
            yield repo
    except DvcException as error:
        raise ToolError(f"`{operation}` failed.\n{error}") from error


def push_head(root: Path) -> None:
    """Push the data that git's HEAD refers to, whatever the working tree's dvc.lock holds."""
    with open_repo(root, "dvc push") as repo:
        # DVC would read the remotes from HEAD's .dvc/config, where they may not be committed yet.
        config = {section: repo.config[section] for section in ("core", "remote", "cache")}
    with open_repo(root, "dvc push", rev="HEAD", config=config) as repo:
        repo.push()


def find_unpushed_ids(root: Path, object_ids: set[str]) -> set[str]:
    """Return those of `object_ids` that the default remote lacks, or all if there is no remote."""
    with open_repo(root, "dvc status --cloud") as repo:
        if not repo.config["core"].get("remote"):
            return object_ids
        remote = repo.cloud.get_remote_odb()
        return {object_id for object_id in object_ids if not remote.exists(object_id)}
