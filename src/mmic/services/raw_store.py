"""Changing the raw store: the batches, DVC's pointers to them and params.yaml, all at once."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mmic.adapters.commands import dvc, is_busy
from mmic.dataset.raw import RawSource, next_batch
from mmic.errors import Busy, ProjectError
from mmic.files import delete, link_or_copy, write_text
from mmic.project import Project
from mmic.settings import Ingest, Settings, Source
from mmic.storage.params import editing
from mmic.transaction import transaction

# The staging directory is a DVC project of its own that shares the real one's cache.
STAGING_DVC_CONFIG = """\
[core]
    no_scm = true
    autostage = false
    site_cache_dir = "{state}"
[cache]
    dir = "{cache}"
"""


class RawStoreChange:
    """Staged edits of data/raw. Reads through this object see the edits made so far.

    Attributes:
        project: The real project, as it was when the change began.
        settings: Its settings, with the staged list of sources.
    """

    def __init__(self, project: Project, staging_project: Project) -> None:
        self.project = project
        self.settings: Settings = project.settings
        self.staged_names: list[str] = []
        self._staging_project = staging_project

    def get_source(self, name: str) -> RawSource:
        """Return the source `name` for reading."""
        return RawSource(self._get_directory(name))

    def get_desk_snapshots(self) -> Path:
        """Return the directory of the desk's snapshots for reading."""
        return self._get_directory(self.project.desk_snapshots.name)

    def stage_source(self, name: str) -> RawSource:
        """Return the source `name` for writing."""
        return RawSource(self._stage_directory(name))

    def stage_desk_snapshots(self) -> Path:
        """Return the directory of the desk's snapshots for writing."""
        return self._stage_directory(self.project.desk_snapshots.name)

    def list_source(self, name: str, entry: Source | None) -> None:
        """Set the entry of `name` in params.yaml, or remove it if `entry` is None."""
        sources = dict(self.settings.ingest.sources)
        if entry:
            sources[name] = entry
        else:
            del sources[name]
        self.settings = self.settings.model_copy(update={"ingest": Ingest(sources=sources)})

    def get_next_batch_number(self) -> int:
        return max(next_batch(self.project.raw), next_batch(self._staging_project.raw))

    def _get_directory(self, name: str) -> Path:
        project = self._staging_project if name in self.staged_names else self.project
        return project.raw / name

    def _stage_directory(self, name: str) -> Path:
        staging_path = self._staging_project.raw / name
        if name not in self.staged_names:
            self.staged_names.append(name)
            if (self.project.raw / name).is_dir():
                shutil.copytree(
                    self.project.raw / name,
                    staging_path,
                    ignore=shutil.ignore_patterns(".*.partial"),
                    copy_function=link_or_copy,
                )
        return staging_path


@contextmanager
def change_raw_store(project: Project) -> Iterator[RawStoreChange]:
    """Yield a change that is committed when the block ends, or discarded if the block raises."""
    _require_ready(project)
    replaced_paths = ["data/raw/.gitignore"]
    with transaction(project.root, replaced_paths) as staging_root:
        # The settings are read under the lock, since another command may have added a source.
        project = Project(project.root)
        staging_project = Project(staging_root)
        staging_project.raw.mkdir(parents=True)
        change = RawStoreChange(project, staging_project)
        yield change
        tracked_names = []
        for name in change.staged_names:
            replaced_paths += [f"data/raw/{name}", f"data/raw/{name}.dvc"]
            if (
                any((staging_project.raw / name).glob("*"))
                or name in change.settings.ingest.sources
            ):
                tracked_names.append(name)
            else:
                delete(staging_project.raw / name)
        _track_directories(project, staging_project, tracked_names)
        _write_params(project, staging_project, change.settings.ingest.sources)


def get_cache_directory(project: Project) -> Path:
    return Path(dvc(project.root, "cache", "dir").strip())


def _require_ready(project: Project) -> None:
    """Batches are numbered across sources, so every tracked directory must be present."""
    for pointer in filter(_is_written, project.raw.glob("*.dvc")):
        if not pointer.with_suffix("").is_dir():
            raise ProjectError(
                f'The data of "{pointer.stem}" is not here. Fetch it first with `dvc pull`.'
            )
    if is_busy(project.root):
        raise Busy


def _is_written(pointer: Path) -> bool:
    """On a full disk, DVC leaves an empty pointer."""
    return pointer.exists() and pointer.stat().st_size > 0


def _track_directories(project: Project, staging_project: Project, names: list[str]) -> None:
    gitignore = project.raw / ".gitignore"
    lines = gitignore.read_text().splitlines() if gitignore.exists() else []
    lines += [f"/{name}" for name in names if f"/{name}" not in lines]
    write_text(staging_project.raw / gitignore.name, "\n".join([*lines, ""]))
    if not names:
        return
    for name in names:
        pointer = project.raw / f"{name}.dvc"
        if _is_written(pointer):  # It may hold the user's options.
            shutil.copyfile(pointer, staging_project.raw / pointer.name)
    dvc_directory = staging_project.root / ".dvc"
    cache_directory = get_cache_directory(project)
    config = STAGING_DVC_CONFIG.format(state=dvc_directory / "state", cache=cache_directory)
    write_text(dvc_directory / "config.local", config)
    shutil.copyfile(project.root / ".dvc/config", dvc_directory / "config")
    dvc(staging_project.root, "add", "--no-relink", *(f"data/raw/{name}" for name in names))
    delete(dvc_directory)


def _write_params(project: Project, staging_project: Project, sources: dict[str, Source]) -> None:
    shutil.copyfile(project.params, staging_project.params)
    old_sources = project.settings.ingest.sources
    if sources == old_sources:
        return
    with editing(staging_project.params) as params:
        entries = params["ingest"]["sources"]
        entries.fa.set_block_style()
        for name in old_sources.keys() - sources.keys():
            del entries[name]
        for name, source in sources.items():
            if source != old_sources.get(name):
                stated_values = source.model_dump(exclude_unset=True)
                entries[name] = {key: value for key, value in stated_values.items() if value != {}}
