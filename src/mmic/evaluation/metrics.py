"""The paper's metrics, and a few that it lacks."""

import numpy as np
import pandas as pd
from scipy.stats import beta
from sklearn.metrics import log_loss, roc_auc_score

CHUNK = 100
RESAMPLES = 2000


def confusion(labels: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Rows are the true classes; columns are the predicted ones."""
    return np.bincount(labels * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.asarray(top / np.where(bottom == 0, 1, bottom))


def class_f1(matrices: np.ndarray) -> np.ndarray:
    """Works on a stack of confusion matrices, so that thousands of resamples cost one call."""
    return _ratio(2 * matrices.diagonal(0, -2, -1), matrices.sum(-1) + matrices.sum(-2))


def average_f1(matrices: np.ndarray, average: str, scored: np.ndarray) -> np.ndarray:
    """The macro or weighted mean, over the classes marked in `scored` that have any posts."""
    support = matrices.sum(-1)
    weights = support if average == "weighted" else scored & (support > 0)
    return _ratio((class_f1(matrices) * weights).sum(-1), weights.sum(-1))


def calibration_error(labels: np.ndarray, probabilities: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error: how far confidence is from accuracy, in equal-width bins."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == labels
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(labels))


def measure(
    labels: np.ndarray, probabilities: np.ndarray, scored: np.ndarray | None = None
) -> dict[str, float]:
    """Macro F1 is over the classes marked in `scored`, or all. What is undefined is absent."""
    classes = probabilities.shape[1]
    matrix = confusion(labels, probabilities.argmax(1), classes)
    scored = matrix.sum(1) > 0 if scored is None else scored
    found = {
        "accuracy": matrix.trace() / matrix.sum(),
        "f1_weighted": average_f1(matrix, "weighted", scored),
        "log_loss": log_loss(labels, probabilities, labels=range(classes)),
    }
    if scored.sum() >= 2:
        found["f1_macro"] = average_f1(matrix, "macro", scored)
    if classes == 2:
        found["precision"] = _ratio(matrix[1, 1], matrix[:, 1].sum())
        found["recall"] = _ratio(matrix[1, 1], matrix[1].sum())
        found["calibration_error"] = calibration_error(labels, probabilities)
        found["f1"] = class_f1(matrix)[1]
        if matrix.sum(1).all():
            found["auroc"] = roc_auc_score(labels, probabilities[:, 1])
    return {name: round(float(value), 4) for name, value in sorted(found.items())}


def rate_with_interval(rate: float, groups: int) -> dict[str, float]:
    """The 95% Clopper-Pearson interval. Copies err together, so a group counts as one trial."""
    hits, misses = rate * groups, (1 - rate) * groups
    low = beta.ppf(0.025, hits, misses + 1) if hits else 0
    high = beta.ppf(0.975, hits + 1, misses) if misses else 1
    return {
        name: round(float(v), 4) for name, v in {"rate": rate, "low": low, "high": high}.items()
    }


def merit(scores: dict[str, float]) -> tuple[float, float]:
    """The order in which models are ranked on validation posts."""
    return scores.get("f1_macro", 0), -scores.get("log_loss", np.inf)


def resampled_f1(
    predictions: pd.DataFrame, average: str, scored: np.ndarray, resamples: int
) -> pd.DataFrame:
    """Each model's F1, averaged over its repeats, in each resample of one test set.

    All models meet the same resamples, so the difference of two columns is a paired one.
    """
    classes = int(predictions["classes"].iloc[0])
    groups, names = pd.factorize(predictions["group"])
    fits, which = pd.factorize(pd.MultiIndex.from_frame(predictions[["model", "repeat"]]))
    counts = np.zeros((len(names), len(which), classes, classes), np.float32)
    np.add.at(counts, (groups, fits, predictions["label"], predictions["predicted"]), 1)
    random, scores = np.random.default_rng(0), []
    for _ in range(0, resamples, CHUNK):
        drawn = random.multinomial(len(names), np.full(len(names), 1 / len(names)), CHUNK)
        scores.append(
            average_f1(np.tensordot(drawn.astype(np.float32), counts, 1), average, scored)
        )
    by_fit = pd.DataFrame(np.concatenate(scores)[:resamples].T, which)
    return by_fit.groupby(level=0, sort=False).mean().T


def interval(values: pd.Series | np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def mean_interval(values: np.ndarray, groups: pd.Series) -> tuple[float, float]:
    by_group = pd.Series(values).groupby(groups.to_numpy()).agg(["sum", "size"]).to_numpy()
    random = np.random.default_rng(0)
    totals = np.array([random.choice(by_group, len(by_group)).sum(0) for _ in range(RESAMPLES)])
    return interval(totals[:, 0] / totals[:, 1])


def p_value(differences: pd.Series) -> float:
    """Two-sided: how often the resamples fall on the other side of zero."""
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return float(min(2 * (rarer + 1) / (len(differences) + 1), 1))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction: among many tests, one would look real by luck."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted[np.argsort(order)].clip(max=1))
