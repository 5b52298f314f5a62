"""The study's models in order, each tested against the best on the same splits."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

from mmic.evaluation.metrics import holm
from mmic.models.registry import family

SIGNIFICANT = 0.05


def ranking(rows: pd.DataFrame, seconds: pd.Series) -> list[dict[str, Any]]:
    """From one setting's rows of the CV phase. The splits share posts, so the t-test has Nadeau
    and Bengio's correction.
    """
    scores = rows.pivot_table("score", "repeat", "model").dropna(axis=1)
    if scores.empty:
        return []
    scores = scores[scores.mean().sort_values(ascending=False, kind="stable").index]
    gaps = scores.rsub(scores.iloc[:, 0], axis=0).iloc[:, 1:]
    overlap = rows["test_posts"].mean() / (rows["train_local"] + rows["train_non_local"]).mean()
    errors = np.sqrt(gaps.var() * (1 / len(gaps) + overlap))
    chances = np.nan_to_num(2 * student.sf(gaps.mean() / errors, len(gaps) - 1), nan=1)
    return [
        {
            "model": model,
            "mean": scores[model].mean(),
            "deviation": scores[model].std(),
            "p": p,
            "is_worse": p < SIGNIFICANT,
            "seconds": seconds.get(model, np.nan),
            "reported": family(model.split()[0]).reported,
        }
        for model, p in zip(scores, [np.nan, *holm(chances)], strict=True)
    ]
