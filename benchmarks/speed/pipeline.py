"""Projects from raw posts to a champion, through `mmic add` and `dvc repro`, at the defaults."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from huggingface_hub.constants import HF_HOME
from inputs import COMPLAINTS, FAKEDDIT
from timing import Cost, run

from mmic.experiments.history import History
from mmic.files import read_json, write_json
from mmic.project import Project
from mmic.storage.params import editing, merge

DESK, DESK_MODEL = "desk", "desk-model"
PHOTO_MODELS = {"default": "photo-model", "fast": "fast-model"}
NEW = 50


def demo(folder: Path) -> Iterator[str]:
    """As on a new machine that has only downloaded the encoders."""
    run(folder, "mmic", "init", "demo")
    new = {"XDG_CACHE_HOME": str(folder / "cache"), "PREFECT_HOME": str(folder / "prefect")}
    cost = run(folder / "demo", "dvc", "repro", HF_HOME=HF_HOME, **new)
    yield f"The demo: {cost.by_stage()}"


def measure(folder: Path) -> Iterator[str]:
    posts = pd.read_csv(FAKEDDIT / "multimodal_sample.tsv", sep="\t", dtype=str)
    posts.sample(frac=0.1, random_state=0).to_csv(folder / "tenth.tsv", sep="\t", index=False)
    run(folder, "mmic", "init", small := folder / "tenth")
    tenth = _register(small, "fakeddit", "../tenth.tsv", "--images", FAKEDDIT / "public_image_set")
    yield f"A tenth of Fakeddit to a registered MMiC+: {tenth.by_stage()}"

    costs = {}
    for preset, project in {"fast": folder / "fast", "default": folder / DESK}.items():
        run(folder, "mmic", "init", project)
        if preset != "default":
            run(project, "mmic", "preset", preset)
        costs[preset] = cost = _register(project, "fakeddit", FAKEDDIT)
        _copy_champion(project, folder / PHOTO_MODELS[preset])
        f1 = read_json(project / "reports/metrics.json")["fakeddit"]["mmic+"]["f1_macro"]
        write_json(folder / f"{preset}.json", {"seconds": cost.seconds, "f1_macro": f1})
        yield f"Fakeddit to a registered MMiC+, {preset}: {cost.by_stage()}, F1 {f1}"
    shutil.copy(Project(folder / DESK).posts, folder / "fakeddit.parquet")
    yield from _desk(folder, costs["default"].seconds)


def _desk(folder: Path, fakeddit_seconds: float) -> Iterator[str]:
    """The same project with the complaints. All that it has spent on Fakeddit still counts."""
    project, images = folder / DESK, ["--images", COMPLAINTS.parent]
    complaints = pd.read_csv(COMPLAINTS, dtype=str).sort_values("created_at")
    latest = complaints.dropna(subset="verdict").index[-NEW:]
    complaints.drop(latest).to_csv(folder / "old.csv", index=False)
    complaints.loc[latest].to_csv(folder / "new.csv", index=False)

    first = _register(project, "real411", "../old.csv", *images)
    total = fakeddit_seconds + first.seconds
    yield f"Fakeddit and the complaints: {total:,.0f} s of which the latter {first.by_stage()}"
    again = _register(project, "real411", "../new.csv", *images)
    outcome = History(Project(project).registry).events[-1].action
    f1 = read_json(project / "reports/metrics.json")["real411"]["candidate"]["f1_macro"]
    yield f"{NEW} new complaints, {outcome}: {again.by_stage()}, F1 {f1}"
    _copy_champion(project, folder / DESK_MODEL)
    yield f"Indexing the rulings: {run(project, 'dvc', 'repro', 'index').by_stage()}"


def study(folder: Path) -> Iterator[str]:
    cost = run(folder / DESK, "dvc", "repro")
    yield f"The study with its features, and its report: {cost.by_stage()}"


def _register(project: Path, *source: object) -> Cost:
    added = run(project, "mmic", "add", *source)
    cost = run(project, "dvc", "repro", "register")
    stages = {"add": added.seconds} | cost.stages
    return Cost(added.seconds + cost.seconds, max(added.gigabytes, cost.gigabytes), stages)


def set_params(project: Path, changes: dict) -> None:
    with editing(project / "params.yaml") as params:
        merge(params, changes, overwrite=True)


def _copy_champion(project: Path, target: Path) -> None:
    history = History(Project(project).registry)
    shutil.copytree(history.model(history.champion), target)
