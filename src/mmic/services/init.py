"""Laying out a project from the installed package, and refreshing one after an upgrade."""

from pathlib import Path

from mmic.adapters.commands import commit, dvc, git
from mmic.adapters.dvc_lock import LOCKFILE, add_placeholders
from mmic.errors import MmicError
from mmic.files import digest, read_json, write_json, write_text
from mmic.project_files import MANIFEST, TEMPLATE, project_files
from mmic.settings import read_yaml, renamed_split
from mmic.storage.params import editing, merge


def create_project(root: Path) -> None:
    """Create a project in `root`, and commit it if `root` was not a git repository."""
    if (root / MANIFEST).exists():
        raise MmicError(f"{root} is a project already. To refresh it, add --update.")
    if taken := [name for name in [*project_files(), "params.yaml"] if (root / name).exists()]:
        raise MmicError(f"{root / taken[0]} would be overwritten. Choose an empty folder.")
    root.mkdir(parents=True, exist_ok=True)
    new_repository = not (root / ".git").exists()
    git(root, "init")
    if not (root / ".dvc").exists():
        dvc(root, "init")
    dvc(root, "config", "core.analytics", "false")
    dvc(root, "config", "core.check_update", "false")
    (root / ".dvcignore").unlink(missing_ok=True)  # DVC's own, which holds only a comment
    write_text(root / "data/raw/.gitignore", "")
    (root / "data/inbox").mkdir(exist_ok=True)
    write_text(root / "params.yaml", (TEMPLATE / "params.yaml").read_text(encoding="utf-8"))
    with editing(root / "params.yaml") as params:
        params["ingest"]["sources"].clear()
    _write_project_files(root)
    add_placeholders(root)
    if new_repository:
        paths = [*project_files(), MANIFEST, LOCKFILE, "params.yaml", ".dvc", "data/raw/.gitignore"]
        commit(root, "Start an mmic project", paths)


def update_project(root: Path) -> list[str]:
    """Refresh the project in `root`, and return the names of the edited files that were kept."""
    if not (root / MANIFEST).exists():
        raise MmicError(f"{root} was not made by `mmic init`, so there is nothing to update.")
    defaults = read_yaml(TEMPLATE / "params.yaml")
    defaults["ingest"]["sources"].clear()
    with editing(root / "params.yaml") as params:
        merge(params, defaults, overwrite=False)
        params["split"]["by"] = renamed_split(params["split"]["by"])
    kept_names = _write_project_files(root)
    add_placeholders(root)
    return kept_names


def _write_project_files(root: Path) -> list[str]:
    previous_digests = read_json(root / MANIFEST) if (root / MANIFEST).exists() else {}
    template = project_files()
    kept_names = []
    for name in {**previous_digests, **template}:
        file = root / name
        text = template.get(name)
        current_digest = digest(file.read_text(encoding="utf-8")) if file.exists() else None
        edited = current_digest not in (None, previous_digests.get(name))
        if text is None and not edited:
            file.unlink(missing_ok=True)
        elif text is not None and not edited:
            write_text(file, text)
        elif text is not None and digest(text) not in (current_digest, previous_digests.get(name)):
            write_text(file.with_name(f"{file.name}.new"), text)
            kept_names.append(name)
    write_json(root / MANIFEST, {name: digest(text) for name, text in template.items()})
    return kept_names
