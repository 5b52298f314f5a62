"""Reading dvc.lock, and giving it placeholders for the outputs that do not exist yet.

`dvc pull` fails on any cached output that has no hash in dvc.lock. A placeholder is the hash of an
empty file or directory, under a command that differs from the stage's, so DVC still runs the stage.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML, YAMLError

from mmic.adapters.dvc_cache import ObjectCache, open_cache
from mmic.files import replacing
from mmic.settings import read_yaml

LOCKFILE = "dvc.lock"
PENDING_COMMAND = "pending"

OutputEntry = dict[str, str | int]  # an item of a stage's `outs` in dvc.lock


@dataclass(frozen=True)
class Output:
    """An output that DVC stores in its cache."""

    stage: str
    path: str
    persist: bool


def list_cached_outputs(root: Path) -> list[Output]:
    """Return the cached outputs in dvc.yaml, except those of templated stages."""
    outputs = []
    for stage, definition in _parse_stages((root / "dvc.yaml").read_text("utf-8")).items():
        if "matrix" in definition:
            continue
        for section in ("outs", "metrics", "plots"):
            for item in definition.get(section, []):
                options_by_path = {item: {}} if isinstance(item, str) else item
                for path, options in options_by_path.items():
                    if options.get("cache", True) and "${" not in path:
                        outputs.append(Output(stage, path, options.get("persist", False)))
    return outputs


def parse_object_ids(lockfile_text: str) -> dict[tuple[str, str], str]:
    """Return the object id of each output in `lockfile_text`, by stage name and path."""
    return {
        (stage, entry["path"]): entry["md5"]
        for stage, record in _parse_stages(lockfile_text).items()
        for entry in record.get("outs", [])
        if "md5" in entry
    }


def read_object_ids(root: Path) -> dict[tuple[str, str], str]:
    """Return `parse_object_ids` of the lockfile in `root`, or nothing if it has none."""
    path = root / LOCKFILE
    return parse_object_ids(path.read_text("utf-8")) if path.exists() else {}


def add_placeholders(root: Path) -> None:
    """Give a placeholder to each cached output that the lockfile in `root` lacks."""
    object_ids = read_object_ids(root)
    missing_outputs = [
        output
        for output in list_cached_outputs(root)
        if (output.stage, output.path) not in object_ids
    ]
    if missing_outputs:
        cache = open_cache(root)
        entries = {output: create_placeholder(cache, output) for output in missing_outputs}
        write_pending_outputs(root, entries)


def create_placeholder(cache: ObjectCache, output: Output) -> OutputEntry:
    """Store an empty file or directory in `cache`, and return its lockfile entry for `output`."""
    is_directory = not PurePosixPath(output.path).suffix
    object_id = cache.add_object(b"[]" if is_directory else b"", is_listing=is_directory)
    entry: OutputEntry = {"path": output.path, "hash": "md5", "md5": object_id, "size": 0}
    if is_directory:
        entry["nfiles"] = 0
    return entry


def write_pending_outputs(root: Path, entries: Mapping[Output, OutputEntry]) -> None:
    """Write `entries` to the lockfile in `root`, and mark their stages as out of date."""
    path = root / LOCKFILE
    lockfile = read_yaml(path) if path.exists() else None
    lockfile = lockfile or {"schema": "2.0"}
    for output, entry in entries.items():
        record = lockfile.setdefault("stages", {}).setdefault(output.stage, {})
        record["cmd"] = PENDING_COMMAND
        other_entries = [item for item in record.get("outs", []) if item["path"] != output.path]
        record["outs"] = [*other_entries, entry]
    with replacing(path) as staging_path:
        YAML().dump(lockfile, staging_path)


def _parse_stages(text: str) -> dict[str, Any]:
    """Invalid YAML, such as a merge conflict, has no stages: DVC itself reports the error."""
    try:
        document = YAML(typ="safe").load(text)
    except YAMLError:
        return {}
    return dict(document.get("stages") or {}) if isinstance(document, dict) else {}
