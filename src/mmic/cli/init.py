"""`mmic init`: creating or updating a project."""

from pathlib import Path

import mmic
from mmic.services.init import create_project, update_project


def create(root: Path) -> list[str]:
    create_project(root)
    return [f"Made a project in {root}. There, run `dvc repro` for the demo, or `mmic add`."]


def update(root: Path) -> list[str]:
    kept_names = update_project(root)
    warnings = [f"Kept your {name}. Merge the new version from {name}.new." for name in kept_names]
    return [*warnings, f"{root} is up to date with mmic {mmic.__version__}."]
