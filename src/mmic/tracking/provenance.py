"""Where a run came from: its occasion, its commit and the very data that it learnt."""

import os
import subprocess
from pathlib import Path

from mmic.dataset.raw import RawSource
from mmic.experiments.history import Provenance
from mmic.project import Project
from mmic.settings import read_yaml

OCCASION = "MMIC_OCCASION"  # set by the flow that runs the stages


def provenance(project: Project) -> Provenance:
    pointers = {name: project.raw / f"{name}.dvc" for name in project.settings.ingest.sources}
    pointers = {name: file for name, file in pointers.items() if file.exists()}
    raw = {
        name: {"md5": read_yaml(file)["outs"][0]["md5"], "batches": _spans(project.raw / name)}
        for name, file in pointers.items()
    }
    paths = [project.params, *pointers.values()]
    if project.words.exists():
        paths.append(project.words)
    files = {path.relative_to(project.root).as_posix(): path.read_text("utf-8") for path in paths}
    return Provenance(commit=git_commit(project), occasion=_occasion(project), raw=raw, files=files)


def git_commit(project: Project) -> str:
    git = ["git", "-C", str(project.home), "rev-parse", "--verify", "--quiet", "HEAD"]
    return subprocess.run(git, capture_output=True, text=True).stdout.strip()


def _occasion(project: Project) -> str:
    now = f"{project.now():%Y-%m-%d %H:%M}"
    if project.is_experiment:
        return f"{now} experiment {os.environ.get('DVC_EXP_NAME', '')}".strip()
    return os.environ.get(OCCASION, f"{now} dvc repro")


def _spans(source: Path) -> str:
    """Its batches, such as 1-40, 42."""
    numbers = RawSource(source).batches
    starts, ends = ([n for n in numbers if n + step not in numbers] for step in (-1, 1))
    return ", ".join(f"{a}-{b}" if a < b else f"{a}" for a, b in zip(starts, ends, strict=True))
