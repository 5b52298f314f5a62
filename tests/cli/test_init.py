import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from mmic.adapters.commands import dvc
from mmic.cli import init
from mmic.errors import MmicError
from mmic.files import digest, read_json, write_json
from mmic.models.registry import FAMILIES, family
from mmic.project_files import MANIFEST, project_files
from mmic.settings import Settings, load_settings, read_yaml
from mmic.storage.params import editing

REPOSITORY = Path(__file__).parents[2]


def test_params_yaml_states_every_default():
    stated = read_yaml(REPOSITORY / "params.yaml")
    stated["ingest"]["sources"].clear()
    seldom_needed = {format: {"month_first", "time_zone"} for format in ("real411", "table")}
    models = {k: v for name in FAMILIES for k, v in family(name).settings({}).model_dump().items()}
    assert stated == Settings(models=models).model_dump(by_alias=True, exclude=seldom_needed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("split: {tset: 0.2}", "params.yaml, split.tset: no such setting"),
        ("split: {test: 2}", "params.yaml, split.test: .*less than 1"),
        ("split: {", "not valid YAML"),
    ],
)
def test_a_mistake_in_params_is_named(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(MmicError, match=message):
        load_settings(tmp_path / "params.yaml")


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(MmicError, match="would be overwritten"):
        init.create(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["params.yaml"]


def test_an_update_refreshes_old_files_and_keeps_edits(tmp_path):
    init.create(tmp_path)
    assert "analytics = false" in (tmp_path / ".dvc/config").read_text()
    names = ["flows/scan.py", "flows/split.py", "flows/retired.py"]
    manifest = tmp_path / MANIFEST
    write_json(manifest, read_json(manifest) | dict.fromkeys(names, digest("old")))
    for name, text in zip(names, ["old", "edited", "old"], strict=True):
        (tmp_path / name).write_text(text)
    with editing(tmp_path / "params.yaml") as params:
        params["split"].update({"seed": 7, "by": "lot"})
        del params["report"]

    assert "Kept your flows/split.py" in init.update(tmp_path)[0]
    assert (tmp_path / "flows/scan.py").read_text() == (REPOSITORY / "flows/scan.py").read_text()
    assert (tmp_path / "flows/split.py").read_text() == "edited"
    assert not (tmp_path / "flows/retired.py").exists()
    params = read_yaml(tmp_path / "params.yaml")
    assert (params["split"]["seed"], params["report"]["f1"]) == (7, "macro")
    assert params["split"]["by"] == "random"


def test_dvc_finds_the_pointers_to_raw_data(tmp_path):
    init.create(tmp_path)
    (tmp_path / "data/raw/posts").write_text("posts")
    dvc(tmp_path, "add", "data/raw/posts")
    assert "data/raw/posts.dvc" in dvc(tmp_path, "dag", "--dot")


def test_the_wheel_carries_the_template_inside_the_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    assert {f"mmic/template/{name}" for name in [*project_files(), "params.yaml"]} <= names
    assert {"mmic/dataset/demo/titles.csv", "mmic/experiments/templates/study.html"} <= names
    assert all(name.startswith("mmic") and "__pycache__" not in name for name in names)


def test_help_imports_nothing_slow():
    check = "import sys, mmic.cli; print({'torch', 'pandas', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
