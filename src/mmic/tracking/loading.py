"""Finding a model by its MLflow address or its folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mmic import CHAMPION_URI
from mmic.errors import MmicError
from mmic.experiments.history import History
from mmic.inference.detector import Detector
from mmic.project import Project
from mmic.tracking.address import database, known_in_step


def load_detector(model: str, project: Project | None) -> Detector:
    with model_folder(model, project) as folder:
        return Detector(folder, project)


@contextmanager
def model_folder(model: str, project: Project | None) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        folder = _fetch(model, project, Path(scratch))
        # MLflow wraps a model in a folder with code, of which only the data is read.
        yield folder / "artifacts/model" if (folder / "MLmodel").exists() else folder


def _fetch(model: str, project: Project | None, scratch: Path) -> Path:
    if Path(model).is_dir():
        return Path(model)
    if ":/" not in model:
        raise MmicError(f"{model} is neither a folder nor an address such as {CHAMPION_URI}.")
    if not project and not os.environ.get("MLFLOW_TRACKING_URI"):
        project = Project.find()  # says that there is none
    file = database(project) if project else None
    if project and file and model == CHAMPION_URI and (known_in_step(project) or not file.exists()):
        history = History(project.registry)
        if not history.champion:
            raise MmicError("There is no champion yet. Train one with `dvc repro`, or `dvc pull`.")
        return history.model(history.champion)

    from mmic.tracking.registry import download

    return download(project, model, scratch)
