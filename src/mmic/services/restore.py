"""Recreating a training run's settings and raw data as a new project."""

import hashlib
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from mmic.adapters.commands import ToolError, commit, dvc, git, run
from mmic.adapters.dvc_cache import ObjectCache, open_cache
from mmic.dataset.raw import RawSource
from mmic.errors import MmicError
from mmic.experiments.history import History, Provenance
from mmic.files import replacing, write_text
from mmic.project import Project
from mmic.services.init import create_project, update_project
from mmic.settings import read_yaml

CHAMPION = "champion"
RUN_ID = re.compile(r"[0-9a-f]{32}")
# The files of a run that are restored. A path from an MLflow server is not trusted otherwise.
RECORDED_PATH = re.compile(r"params\.yaml|words\.yaml|data/raw/[^/\\]+\.dvc")
MAX_LISTED_FILES = 10


@dataclass(frozen=True)
class RestoreResult:
    output_directory: Path
    batch_counts: dict[str, int]  # by source name; empty for a run on the demo


@dataclass(frozen=True)
class MissingFile:
    path: str
    withdrawn: bool  # whether the project has rewritten this file to withdraw a post


class MissingDataError(MmicError):
    """Some of a run's raw files are in neither the project's cache nor its remotes."""

    def __init__(self, files: list[MissingFile], remote_errors: dict[str, str]) -> None:
        self.files = files
        self.remote_errors = remote_errors
        lines = ["Nothing was restored. These files are in no cache or remote of this project:"]
        lines += [f"  {file.path}" for file in files[:MAX_LISTED_FILES]]
        if len(files) > MAX_LISTED_FILES:
            lines.append(f"  and {len(files) - MAX_LISTED_FILES:,} more")
        if any(file.withdrawn for file in files):
            lines.append(
                "Posts have been withdrawn from this data since the run. `mmic purge` erases every "
                "version of a file that held its post, and such a file cannot be restored."
            )
        if not all(file.withdrawn for file in files):
            lines.append(
                "If the files were never pushed, run this command in the project that made the "
                "run. `dvc gc` and `mmic purge` also delete old versions."
            )
        for name, error in remote_errors.items():
            lines.append(f'The remote "{name}" could not be read: {error}')
        super().__init__("\n".join(lines))


def restore_run(project: Project, reference: str, output_directory: Path) -> RestoreResult:
    """Create a project with the settings and raw data of a run. `project` is only read.

    Args:
        project: The project that made the run, or a clone of it.
        reference: A registered version number, `champion`, or an MLflow run id.
        output_directory: A directory outside `project` that is absent or empty.

    Raises:
        MissingDataError: If a raw file cannot be found. `output_directory` is then not created.
    """
    output_directory = output_directory.resolve()
    _validate_output_directory(project, output_directory)
    provenance = _find_provenance(project, reference)
    files = {path: text for path, text in provenance.files.items() if RECORDED_PATH.fullmatch(path)}
    if "params.yaml" not in files:
        raise MmicError(
            f"Run {reference} has no record of its settings and data. Only training runs have one, "
            "and not those of early releases."
        )
    with replacing(output_directory) as root:
        create_project(root)
        _copy_committed_inputs(project, provenance.commit, root)
        for path, text in files.items():
            write_text(root / path, text)
        update_project(root)  # an earlier release's params.yaml lacks the newer settings
        pointers = sorted(Project(root).raw.glob("*.dvc"))
        if pointers:
            _restore_raw_data(project, root, pointers)
        commit(root, f"Restore run {reference}", ["."])
        batch_counts = {
            pointer.stem: len(RawSource(pointer.with_suffix("")).batches) for pointer in pointers
        }
    return RestoreResult(output_directory, batch_counts)


def _validate_output_directory(project: Project, directory: Path) -> None:
    if directory.is_relative_to(project.root.resolve()):
        raise MmicError(f"{directory} is inside the project. Choose a directory outside it.")
    if directory.exists() and (directory.is_file() or any(directory.iterdir())):
        raise MmicError(f"{directory} already exists. Choose a new or empty directory.")


def _find_provenance(project: Project, reference: str) -> Provenance:
    history = History(project.registry)
    if reference == CHAMPION:
        if history.champion is None:
            raise MmicError("There is no champion yet. Train one with `dvc repro`, or `dvc pull`.")
        return history.run(history.champion)
    if not (RUN_ID.fullmatch(reference) or reference.isdecimal()):
        raise MmicError(
            f'RUN must be a version number, `champion` or an MLflow run id, not "{reference}".'
        )

    from mmic.tracking import lookup  # MLflow takes seconds to import

    if RUN_ID.fullmatch(reference):
        return lookup.find_run_provenance(project, reference)
    # A clone has no MLflow database yet. It would register the models in this order.
    numbers = lookup.read_version_numbers(project) or {
        key: str(number) for number, key in enumerate(history.keys, start=1)
    }
    keys_by_version = {int(numbers[key]): key for key in history.keys if key in numbers}
    if int(reference) not in keys_by_version:
        versions = ", ".join(map(str, sorted(keys_by_version))) or "none"
        raise MmicError(f"There is no version {reference}. Registered versions: {versions}.")
    return history.run(keys_by_version[int(reference)])


def _copy_committed_inputs(project: Project, revision: str, root: Path) -> None:
    """Copy placeholders/ and words.yaml from the commit `revision`, if the project has it."""
    try:
        git(project.root, "cat-file", "-e", "--end-of-options", f"{revision}^{{commit}}")
    except ToolError:
        revision = "HEAD"
    paths = ["placeholders", "words.yaml"]
    existing_paths = git(project.root, "ls-tree", "--name-only", revision, "--", *paths).split()
    if existing_paths:
        archive = root / "inputs.zip"
        git(project.root, "archive", "--output", str(archive), revision, "--", *existing_paths)
        with ZipFile(archive) as files:
            files.extractall(root)
        archive.unlink()


def _restore_raw_data(project: Project, root: Path, pointers: list[Path]) -> None:
    write_text(Project(root).raw / ".gitignore", "".join(f"/{path.stem}\n" for path in pointers))
    targets = [pointer.relative_to(root).as_posix() for pointer in pointers]
    command = [sys.executable, "-m", "tasks.restore", str(project.root.resolve()), *targets]
    remote_errors = json.loads(run(root, *command).splitlines()[-1])
    cache = open_cache(root)
    missing_files = [
        file for pointer in pointers for file in _find_missing_files(project, cache, pointer)
    ]
    if missing_files:
        raise MissingDataError(missing_files, remote_errors)
    dvc(root, "checkout", *targets)


def _find_missing_files(project: Project, cache: ObjectCache, pointer: Path) -> list[MissingFile]:
    source_path = f"data/raw/{pointer.stem}"
    listing_id = read_yaml(pointer)["outs"][0]["md5"]
    if not cache.has_object(listing_id):
        return [MissingFile(source_path, withdrawn=False)]
    source = RawSource(project.root / source_path)
    has_withdrawn_posts = bool(source.withdrawn()["ids"])
    missing_files = []
    for path, object_id in cache.read_listing(listing_id).items():
        if not cache.has_object(object_id):
            withdrawn = has_withdrawn_posts and _compute_md5(source.folder / path) != object_id
            missing_files.append(MissingFile(f"{source_path}/{path}", withdrawn))
    return missing_files


def _compute_md5(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
