"""Logging a model as a pyfunc that runs without the project, and giving it a version."""

import shutil
import warnings
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow
from mlflow import MlflowClient
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from mmic import __version__
from mmic.experiments.history import Run
from mmic.project import Project
from mmic.tracking.address import MODEL_NAME, registered_name, tracking_uri
from mmic.tracking.runs import Logbook

PACKAGE = Path(__file__).parents[1]
MODEL_SCRIPT = PACKAGE / "tracking/served.py"

# mmic itself travels inside the model: the name on the package index is not ours.
REQUIREMENTS = """
    accelerate av beautifulsoup4 bm25s ctranslate2 dateparser extruct faster-whisper filelock
    huggingface-hub joblib mlflow numpy onnxruntime onnxscript opencv-python-headless openpyxl
    pandas pillow pillow-heif platformdirs py3langid pyarrow pydantic pypdfium2 pystemmer
    python-calamine rapidocr regex ruamel.yaml safetensors scikit-learn scipy tokenizers torch tqdm
    transformers
"""
LOGGED_MODEL_SCHEME = "models:/"
RELEASE_TAG = "mmic.release"  # of the copy of mmic inside a model version
# Pictures are strings, because MLflow refuses a binary column in which some rows are null.
SIGNATURE = ModelSignature(
    Schema([ColSpec("string", name, required=False) for name in ("id", "text", "images")]),
    Schema(
        [
            ColSpec("string", "id"),
            ColSpec("string", "label"),
            ColSpec("double", "probability"),
            ColSpec("boolean", "needs_review"),
            ColSpec("string", "reason"),
            ColSpec("string", "image_text"),
            ColSpec("string", "speech_text"),
            ColSpec("string", "detected_language"),
            ColSpec("string", "evidence"),
        ]
    ),
)


def register(project: Project, folder: Path, run: Run) -> str:
    logbook = Logbook(project)
    run_id = logbook.log_training(run)
    mlflow.set_tracking_uri(tracking_uri(project))  # `log_model` takes no client
    warnings.filterwarnings("ignore", ".*An input example was not provided")
    with TemporaryDirectory() as scratch, mlflow.start_run(run_id):
        logged = mlflow.pyfunc.log_model(
            name=MODEL_NAME,
            python_model=str(MODEL_SCRIPT),
            artifacts={"model": str(folder)},
            code_paths=[str(_copy_package(Path(scratch)))],
            signature=SIGNATURE,  # and no example, which MLflow would load every encoder to score
            pip_requirements=_pin_requirements(),
        )
    card = (folder / "README.md").read_text(encoding="utf-8")
    logbook.client.log_text(run_id, card, "model-card.md")
    created = logbook.client.create_model_version(
        registered_name(project),
        logged.model_uri,
        run_id,
        tags={"mmic.key": run.key, "demo": str(run.demo).lower(), RELEASE_TAG: __version__},
        description=card[:5000],
        model_id=logged.model_id,
    )
    return str(created.version)


def repackage_versions(client: MlflowClient, name: str) -> None:
    """Put this release's code into each version of the model `name` that has another's.

    `mlflow models serve` runs the copy of mmic inside a version. An earlier release's copy cannot
    read the rulings that this one stores. The weights, number and aliases do not change.
    """
    stale_versions = [
        model_version
        for model_version in client.search_model_versions(f"name = '{name}'")
        if "mmic.key" in model_version.tags
        and model_version.tags.get(RELEASE_TAG) != __version__
        and str(model_version.source).startswith(LOGGED_MODEL_SCHEME)
    ]
    if not stale_versions:
        return
    with TemporaryDirectory() as temporary_directory:
        staging_path = Path(temporary_directory)
        _copy_package(staging_path / "code")
        shutil.copy(MODEL_SCRIPT, staging_path)
        (staging_path / "requirements.txt").write_text("\n".join(_pin_requirements()))
        for model_version in stale_versions:
            model_id = str(model_version.source).removeprefix(LOGGED_MODEL_SCHEME)
            client.log_model_artifacts(model_id, temporary_directory)
            client.set_model_version_tag(name, model_version.version, RELEASE_TAG, __version__)


def _copy_package(directory: Path) -> Path:
    ignored_names = shutil.ignore_patterns("__pycache__", "template", "demo")
    return shutil.copytree(PACKAGE, directory / "mmic", ignore=ignored_names)


def _pin_requirements() -> list[str]:
    """A local version such as "+cpu" names a build that users cannot install."""
    return [f"{name}=={version(name).partition('+')[0]}" for name in REQUIREMENTS.split()]
