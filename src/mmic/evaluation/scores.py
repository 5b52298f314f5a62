"""A model's scores on a table of posts."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from mmic.evaluation.metrics import confusion, measure, rate_with_interval
from mmic.features.featurizer import Featurizer
from mmic.media.messages import detected_languages
from mmic.models.base import Model, target_posts
from mmic.models.info import Validation


def scored(model: Model, posts: pd.DataFrame, featurizer: Featurizer) -> pd.DataFrame:
    return posts.assign(
        probability=model.probabilities(posts, featurizer)[:, 1] if len(posts) else 0.0
    )


def measure_posts(posts: pd.DataFrame) -> dict[str, float]:
    labels, probability = posts["label"].to_numpy(int), posts["probability"].to_numpy()
    return measure(labels, np.column_stack([1 - probability, probability]))


def review_rates(posts: pd.DataFrame) -> dict[str, dict[str, float]]:
    """How much goes to review, and how much of each class is labelled wrongly without it."""
    if "doubts" not in posts:
        return {}
    reviewed = posts["doubts"] != ""
    slipped = ((posts["probability"] > 0.5) != (posts["label"] == 1)) & ~reviewed
    cases = {
        "reviewed": reviewed,
        "wrongly_flagged": slipped[posts["label"] == 0],
        "wrongly_passed": slipped[posts["label"] == 1],
    }
    return {
        name: rate_with_interval(hits.mean(), posts["group"][hits.index].nunique())
        for name, hits in cases.items()
        if len(hits)
    }


def review_metrics(posts: pd.DataFrame) -> dict[str, float]:
    return {name: found["rate"] for name, found in review_rates(posts).items()}


def validation_scores(model: Model, posts: pd.DataFrame, featurizer: Featurizer) -> Validation:
    posts = scored(model, posts, featurizer)
    target = measure_posts(target_posts(posts)) if len(posts) else {}
    return Validation(target=target, sources=_by(posts, posts["source"]))


def _by(posts: pd.DataFrame, keys: pd.Series) -> dict[str, dict[str, float]]:
    return {
        str(key): measure_posts(part) | review_metrics(part) | {"posts": len(part)}
        for key, part in posts.groupby(keys)
    }


def test_results(posts: pd.DataFrame, plot_points: int) -> dict[str, Any]:
    results = {}
    for name, rows in posts.groupby("source"):
        labels, probability = rows["label"].to_numpy(int), rows["probability"].to_numpy()
        roc = np.column_stack(roc_curve(labels, probability)[:2]) if np.ptp(labels) else np.eye(0)
        kept = np.unique(np.linspace(0, len(roc) - 1, min(plot_points, len(roc))).astype(int))
        results[str(name)] = {
            "metrics": measure_posts(rows) | review_metrics(rows) | {"posts": len(rows)},
            "review": review_rates(rows),
            "languages": _by(rows, detected_languages(rows).replace("", "none")),
            "months": _by(rows, rows["date"].dt.strftime("%Y-%m")),
            "confusion": confusion(labels, (probability > 0.5).astype(int), 2).tolist(),
            "roc": roc[kept].round(4).tolist(),
        }
    return results
