import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

from mmic.experiments.training import prepare_to_serve, train_and_save
from mmic.inference.detector import Detector
from mmic.models.base import Job, posts_for
from mmic.settings import Review, Settings, Train
from mmic.startup import set_library_switches
from tests import tiny
from tests.making import demo_posts
from tests.workspace import prefect_server

set_library_switches()
# Two test processes share two cores, and threads that wait for each other would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Ray stays on loopback, and reports nothing.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
for variable in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "DVC_ROOT", "RAY_ADDRESS"):
    os.environ.pop(variable, None)

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

LONGEST = ["test_resilience.py", "test_pipeline.py", "test_unattended.py", "test_upgrade.py"]
LONGEST += ["test_interruptions.py", "test_served.py", "test_upgrade_desk.py"]


def pytest_collection_modifyitems(items):
    """The longest files start first, so that neither test process is left to finish alone."""
    places = {name: place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.name, len(LONGEST)))


@pytest.fixture(scope="session")
def real_data():
    if "MMIC_REAL_DATA" not in os.environ:
        pytest.skip("MMIC_REAL_DATA is not set")
    return Path(os.environ["MMIC_REAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def tiny_params(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    tiny.write_encoders(folder)
    return tiny.tiny_params(folder)


@pytest.fixture(scope="session")
def lean_params(tiny_params):
    """One model on one encoder, for tests of the machinery around it."""
    plus = tiny_params["features"]["plus"]
    plus = plus | {"texts": plus["texts"][:1], "images": []}
    study = {"models": ["lr"], "phases": ["cv"], "repeats": 2, "curve": {"local_posts": []}}
    features = tiny_params["features"] | {"plus": plus}
    return tiny_params | {
        "features": features,
        "models": {},
        "train": {"models": ["mmic+"]},
        "study": study,
    }


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    with prefect_server(tmp_path_factory.mktemp("prefect")) as variables:
        yield variables


@pytest.fixture(scope="session")
def tiny_settings(tiny_params):
    return Settings.model_validate(tiny_params)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's posts, split, and a featurizer that can read their pictures."""
    return demo_posts(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="session")
def job(demo, tiny_settings):
    """Makes a job on the demo's training and validation posts."""
    posts, _ = demo
    usual = Job(
        "mmic", posts[posts["split"] != "test"], tiny_settings.features, tiny_settings.models
    )
    return lambda **changes: replace(usual, **changes)


@pytest.fixture(scope="session")
def model_folder(demo, job, tiny_settings, tmp_path_factory):
    """Trains and saves a model as the pipeline would, by default on the demo's local posts."""
    demo_posts, featurizer = demo

    def make(posts=demo_posts, model="mmic+", error_rate=0.05, demo=False):
        folder = tmp_path_factory.mktemp("model") / "model"
        setting = "local" if posts["local"].any() else "non-local"
        training = job(model=model, posts=posts_for(setting, posts))
        train = Train(review=Review(error_rate=error_rate))
        settings = tiny_settings.model_copy(update={"train": train})
        train_and_save(folder, training, posts, featurizer, settings, demo=demo)
        prepare_to_serve(folder, training, posts, featurizer, settings)
        return folder

    return make


@pytest.fixture(scope="session")
def detector(model_folder):
    return lambda *posts, **options: Detector(model_folder(*posts, **options))


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    from mmic.cli import init

    init.create(folder := tmp_path_factory.mktemp("new"))
    return folder


@pytest.fixture
def mmic(new_project, tmp_path, monkeypatch, capsys):
    """The command, in a new project."""
    from mmic.cli.commands import app

    monkeypatch.chdir(shutil.copytree(new_project, tmp_path / "project"))

    def run(*arguments):
        app(list(map(str, arguments)), standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def page(chromium):
    from playwright.sync_api import sync_playwright  # a GPU machine may run the rest without it

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page()


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("Chromium is not installed")


@pytest.fixture
def stub_dvc(monkeypatch):
    """Replace the DVC and git subprocesses of add, remove and purge, for tests of other logic."""
    from mmic.services import purge, raw_store

    for module in (raw_store, purge):
        monkeypatch.setattr(module, "dvc", lambda root, *_: str(root / ".dvc/cache"))
        monkeypatch.setattr(module, "is_busy", lambda _: False)
    monkeypatch.setattr(purge, "commit", lambda *_: True)
    monkeypatch.setattr(purge, "run", lambda *_, **__: "")
