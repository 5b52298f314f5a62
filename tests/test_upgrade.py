"""A project that a released commit really made, in today's mmic."""

import json
import re
import shutil
import subprocess
import tarfile
from copy import deepcopy
from pathlib import Path

import pandas as pd
import pytest

from mmic.files import read_json
from mmic.sources.posts import read_posts
from tests.making import claims, write_export
from tests.workspace import Workspace

FORMAT_1 = "8d62dd6"
SCORE = "import mmic; print(mmic.load().predict(TEXTS).to_json(orient='records'))"
# Today's package is imported first, so it is used in place of the copy inside the model.
THROUGH_MLFLOW = """
import mmic, mlflow, pandas
model = mlflow.pyfunc.load_model("models:/mmic/1")
print(model.predict(pandas.DataFrame({"text": TEXTS})).to_json(orient="records"))
"""


def released(commit, folder):
    archive = ["git", "archive", "--output", folder / "release.tar", commit]
    result = subprocess.run(archive, cwd=Path(__file__).parent.parent)
    assert result.returncode == 0, f"This clone lacks {commit}. Run: git fetch --unshallow"
    with tarfile.open(folder / "release.tar") as files:
        files.extractall(folder / "release")
    return {"PYTHONPATH": str(folder / "release/src")}


def test_format_1_keeps_its_posts_splits_features_and_champion(tmp_path, lean_params, prefect):
    old, params = released(FORMAT_1, tmp_path), deepcopy(lean_params)
    subject, _ = params["features"].pop("subject"), params.pop("search")
    plus = {"multilingual": params["features"]["plus"].pop("multilingual")}
    workspace = Workspace(tmp_path / "desk", {}, **prefect)
    project = workspace.project
    shutil.rmtree(project.root)
    project.root.mkdir()
    workspace.run("mmic", "init", ".", **old)
    workspace.set(params)
    rows = claims(300, 0)
    export = write_export(
        tmp_path / "a.csv", [*rows, rows[0] | {"id": "bot", "text": "Fares double\nSKIP"}]
    )
    workspace.run("mmic", "add", "real411", export, **old)
    workspace.run("dvc", "repro", "register", **old)
    workspace.run("mmic", "export", exported := tmp_path / "exported", **old)
    before, history = read_posts(project.posts), read_json(project.registry / "history.json")

    def answers(script=SCORE, **environment):
        script = script.replace("TEXTS", repr([row["text"] for row in claims(20, 1)]))
        output = workspace.run("python", "-c", script, **environment)
        return pd.DataFrame(json.loads(re.search(r"\[\{.*", output)[0]))

    then = answers(**old)
    workspace.set({"search": lean_params["search"]})
    now = answers()
    assert list(now["probability"]) == pytest.approx(list(then["probability"]))
    assert now["needs_review"].all() and not then["needs_review"].all()

    for script in (SCORE.replace("load()", f"load('{exported}')"), THROUGH_MLFLOW):
        assert list(answers(script)["probability"]) == pytest.approx(list(then["probability"]))
    for command in (["dvc", "repro"], ["mmic", "run"], ["mmic", "schedule"]):
        assert workspace.run(*command, succeeds=False).count("mmic init . --update") == 1

    workspace.run("mmic", "init", ".", "--update")
    workspace.set({"features": {"subject": subject, "plus": plus}})
    assert "Nothing changed" in workspace.run("mmic", "add", "real411", export)
    output = workspace.run("dvc", "repro", "register")
    after = read_posts(project.posts)
    columns = ["id", "label", "group", "split"]
    assert after[columns].equals(before[columns]) and after["text"].iloc[-1] == "Fares double"
    assert "Encoding 1 new messages" in output
    assert [event.action for event in workspace.history.events] == ["promoted"] * 2
    assert read_json(project.registry / "history.json")["events"][:1] == history["events"]
    workspace.run("mmic", "predict", "--text", "words", "--model", "models:/mmic/1", "--explain", 0)
