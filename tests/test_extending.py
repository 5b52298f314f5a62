"""The manual's worked examples, in a copy of the repository."""

import re
import shutil
from pathlib import Path

import pandas as pd

from tests.making import claims
from tests.workspace import Workspace

REPOSITORY = Path(__file__).parents[1]


def test_a_model_and_a_format_are_one_file_and_one_line_each(tmp_path, lean_params, prefect):
    unneeded = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "mlruns")
    copy = tmp_path / "clone"
    for folder in ("src", "flows", "tasks", "placeholders"):
        shutil.copytree(REPOSITORY / folder, copy / folder, ignore=unneeded)
    for file in filter(Path.is_file, REPOSITORY.iterdir()):
        shutil.copy(file, copy)
    manual = (REPOSITORY / "docs/extending.md").read_text()
    steps = re.findall(r"`(src/\S+)`:\n\n```python\n(.*?)```", manual, re.S)
    assert len(steps) == 4
    for path, code in steps:
        text = (copy / path).read_text() if (copy / path).exists() else ""
        (copy / path).write_text(text.replace("\n}\n", f"\n{code}}}\n", 1) or code)

    params = lean_params | {"train": {"models": ["capitals"]}, "models": {"capitals_spread": 0.2}}
    params["study"] = params["study"] | {"models": ["lr", "capitals"]}
    desk = Workspace(tmp_path / "desk", params, PYTHONPATH=str(copy / "src"), **prefect)
    spellings = [("real", str.lower), ("fake", str.upper)]
    lines = (
        f"{row['id']} | {verdict} | {spell(row['text'])}"
        for row in claims(60, 0)
        for verdict, spell in [spellings[row["label"]]]
    )
    (tips := tmp_path / "week.tips").write_text("\n".join(lines))
    desk.run("mmic", "add", "tips", tips)
    assert "version 1: Capitals" in desk.run("dvc", "repro")
    study = pd.read_csv(desk.project.reports / "study.csv")
    assert set(study["f1_macro"][study["model"] == "capitals"]) == {1}

    tips.write_text("a | | THE WATER IS POISONED\nb | | the clinic opens")
    desk.run("mmic", "predict", tips, "-o", "scores.csv", "--model", "models:/mmic/1")
    labels = pd.read_csv(desk.project.root / "scores.csv")["label"]
    assert list(labels) == ["misinformation", "not misinformation"]
