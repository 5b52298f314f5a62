"""Making probabilities mean what they say, and finding those too uncertain to act on."""

import math

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from scipy.stats import binom, mannwhitneyu

from mmic.settings import Review

INVERSE_TEMPERATURES = (0.01, 20)
LUCK = 0.01  # how often a model without skill may seem to have some
FEWEST_POSTS = 10  # of each class, to calibrate on


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """The divisor of held-out scores that gives the best log loss. It changes no label."""
    # Platt's smoothed targets: a few posts that are all right must not lead to certainty.
    doubt = 1 / (len(labels) + 2)
    targets = np.eye(scores.shape[1])[labels] * (1 - doubt) + doubt / scores.shape[1]

    def loss(factor: float) -> float:
        return float(-(targets * log_softmax(factor * scores, axis=1)).sum())

    return 1 / float(minimize_scalar(loss, bounds=INVERSE_TEMPERATURES).x)


def logs(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(probabilities.clip(1e-12)))


def calibrate(probabilities: np.ndarray, temperature: float) -> np.ndarray:
    return np.asarray(softmax(logs(probabilities) / temperature, axis=1))


def beats_chance(probabilities: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the AUROC is above a half by more than luck."""
    test = mannwhitneyu(
        probabilities[labels == 1], probabilities[labels == 0], alternative="greater"
    )
    return bool(test.pvalue < LUCK)


def groups_needed(settings: Review) -> int:
    """Of each class: with fewer, even a faultless record could be luck."""
    return math.ceil(math.log(1 - settings.confidence) / math.log(1 - settings.error_rate))


def thresholds(
    probabilities: np.ndarray, labels: np.ndarray, groups: np.ndarray, settings: Review
) -> np.ndarray | None:
    """For each class, the probability below which a post may be given the other label.

    By the Clopper-Pearson bound, at most `error_rate` of the class's groups then have a post that
    is labelled wrongly. None if a class has too few groups to promise that.
    """
    found = []
    for label in range(probabilities.shape[1]):
        own = pd.Series(probabilities[labels == label, label])
        worst = np.sort(own.groupby(groups[labels == label]).min())
        if len(worst) < groups_needed(settings):
            return None
        luck = binom.cdf(np.arange(len(worst)), len(worst), settings.error_rate)
        found.append(min(worst[(luck <= 1 - settings.confidence).sum() - 1], 0.5))
    return np.array(found)


def is_unsure(probabilities: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.asarray((probabilities >= thresholds).all(axis=1))
