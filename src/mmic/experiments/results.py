"""The trained models' test results, as the tables that DVC shows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmic.evaluation.metrics import merit
from mmic.evaluation.scores import scored, test_results
from mmic.experiments.evaluation import Evaluation
from mmic.experiments.history import Run
from mmic.experiments.training import open_features
from mmic.files import digest_folder, read_json
from mmic.inference.detector import Detector
from mmic.models.base import target_posts
from mmic.models.info import ModelInfo, Scores
from mmic.models.registry import FAMILIES
from mmic.models.review import Reviewer
from mmic.models.saving import load_model
from mmic.project import Project
from mmic.sources.posts import CLASS_NAMES, read_posts


def evaluate_model(project: Project, folder: Path) -> Run:
    posts, featurizer = read_posts(project.posts), open_features(project)[1]
    test, model = posts[posts["split"] == "test"], load_model(folder)
    is_candidate = folder.name == read_json(project.models / "candidate.json")
    score = Reviewer.load(folder).assess if is_candidate and len(test) else scored
    return Run(
        **ModelInfo.read(folder).model_dump(),
        name=folder.name,
        key=digest_folder(folder),
        candidate=is_candidate,
        test=test_results(score(model, test, featurizer), project.settings.evaluate.plot_points),
    )


def write_test_errors(project: Project) -> list[str]:
    """The candidate's answer to each test post, as `mmic evaluate` would write it."""
    posts, file = read_posts(project.posts), project.reports / "test/posts.csv"
    test, name = posts[posts["split"] == "test"], read_json(project.models / "candidate.json")
    file.parent.mkdir(parents=True, exist_ok=True)
    if not name or test.empty:
        return []
    detector, featurizer = Detector(project.models / name, project), open_features(project)[1]
    answers = detector.reviewer.assess(detector.model, target_posts(test), featurizer)
    whole = Evaluation(detector, answers.assign(left_out=""), featurizer.read).write(file).iloc[0]
    return [f"Confident errors: {whole['confident_errors']:,}. See reports/test/posts.html."]


def _headline_runs(runs: list[Run]) -> dict[str, dict[str, Run]]:
    """For each source and model, the setting that did best on that source's validation posts."""
    best: dict[str, dict[str, Run]] = {}
    for source in dict.fromkeys(name for run in runs for name in run.test):
        ranked = sorted(runs, key=lambda run: merit(run.validation.sources.get(source, {})))
        chosen = {run.model: run for run in ranked}
        best[source] = {model: chosen[model] for model in FAMILIES if model in chosen}
        if candidate := next((run for run in runs if run.candidate), None):
            best[source]["candidate"] = candidate
    return best


def _slices(runs: list[Run], kind: str, column: str) -> pd.DataFrame:
    """Every model's test scores on each source: on all of it, and on each language or month."""
    return pd.DataFrame(
        {"model": run.model, "setting": run.setting, "source": source, column: name, **scores}
        for run in runs
        for source, result in run.test.items()
        for name, scores in ({"all": result["metrics"]} | result[kind]).items()
    )


def _plot_tables(runs: list[Run]) -> dict[str, pd.DataFrame]:
    """The rows behind `dvc plots`."""
    results = [
        (source, model, run.test[source])
        for source, models in _headline_runs(runs).items()
        for model, run in models.items()
    ]
    shown = "candidate" if any(run.candidate for run in runs) else runs[0].model
    names = CLASS_NAMES[2]

    def table(columns: list[str], rows: Iterable[Any]) -> pd.DataFrame:
        return pd.DataFrame(list(rows), columns=columns)

    return {
        "f1": table(
            ["model", "f1_macro"],
            ((f"{s}: {m}", result["metrics"].get("f1_macro", 0)) for s, m, result in results),
        ),
        "confusion": table(
            ["actual", "predicted"],
            (
                (f"{source}: {names[actual]}", names[predicted])
                for source, model, result in results
                for (actual, predicted), count in np.ndenumerate(result["confusion"])
                for _ in range(count if model == shown else 0)
            ),
        ),
        "roc": table(
            ["source", "false_positive_rate", "true_positive_rate"],
            ((s, *point) for s, m, result in results if m == shown for point in result["roc"]),
        ),
    }


def headline_metrics(runs: list[Run]) -> dict[str, dict[str, Scores]]:
    return {
        source: {model: run.test[source]["metrics"] for model, run in models.items()}
        for source, models in _headline_runs(runs).items()
    }


def result_tables(runs: list[Run]) -> dict[str, pd.DataFrame]:
    """By their paths under reports/."""
    plots = {f"plots/{name}.csv": table for name, table in _plot_tables(runs).items()}
    by_language, by_month = _slices(runs, "languages", "language"), _slices(runs, "months", "month")
    return {"models.csv": by_language, "months.csv": by_month, **plots}
