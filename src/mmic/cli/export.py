"""Packing a model with its encoders, for a machine with no network."""

import shutil
from pathlib import Path

from mmic.errors import MmicError
from mmic.features.hub import copy_into, pin, prefer_copies_in
from mmic.files import replacing
from mmic.models.info import ModelInfo
from mmic.project import Project
from mmic.settings import Scan
from mmic.tracking.loading import model_folder


def export(model: str, target: Path) -> list[str]:
    if target.exists():
        raise MmicError(f"{target} exists. Name a new folder.")
    with model_folder(model, Project.nearest()) as folder, replacing(target) as draft:
        info = ModelInfo.read(folder)
        encoders = [*info.encoders, pin(Scan(**info.settings["scan"]).speech)]
        prefer_copies_in(folder)
        shutil.copytree(folder, draft, ignore=shutil.ignore_patterns("encoders"))
        for encoder in encoders:
            copy_into(draft, encoder)
    return [f"Wrote {target}. It needs no network: mmic predict --model {target} …"]
