"""MMiC+'s classifier: kernel ridge regression, shaped by leave-one-group-out cross-validation.

It is exact on up to `max_posts` posts. Any others are fitted first, approximately, and the scores
of that fit are stacked on as one more part.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import safe_sparse_dot

from mmic.features.featurizer import Featurizer
from mmic.models import nystrom
from mmic.models.base import Job, Tensors, prefixed, target_posts, under
from mmic.models.calibration import fit_temperature
from mmic.models.parts import (
    LETTERS,
    Parts,
    gaussian,
    held_parts,
    letter_counts,
    letter_scores,
    squared_distances,
    widened,
)

BIAS = 0.1  # a constant in the kernel, which lets the classes differ in size
STACKED = "stacked"
BLOCK = 5000

# Cross-validation over a desk's posts would repeat the same fit on the non-local ones.
_last_stacked: WeakKeyDictionary[Featurizer, tuple[object, Tensors]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Choice:
    """What cross-validation decides."""

    parts: tuple[str, ...]
    penalty: float
    non_local_weight: float


@dataclass(frozen=True)
class Head:
    choice: Choice
    tensors: Tensors

    @cached_property
    def _widened(self) -> Tensors:
        return widened(self.tensors)

    @property
    def encoded_parts(self) -> list[str]:
        return [name.removeprefix(f"{STACKED}/") for name in held_parts(self.tensors)]

    def probabilities(
        self, parts: Parts, posts: pd.DataFrame, featurizer: Featurizer
    ) -> np.ndarray:
        blocks = (posts.iloc[start : start + BLOCK] for start in range(0, len(posts), BLOCK))
        scores = np.vstack([self._scores(parts, block, featurizer) for block in blocks])
        return np.asarray(softmax(scores.astype(float) / self.tensors["temperature"], axis=1))

    def _scores(self, parts: Parts, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        held = {key: array for key, array in self._widened.items() if "/" not in key}
        kernel = np.full((len(posts), len(held["coefficients"])), BIAS, np.float32)
        scores = (kernel + parts.closeness(held, posts, featurizer)) @ held["coefficients"]
        if LETTERS in self.choice.parts:
            scores += letter_scores(held, posts)
        if STACKED in self.choice.parts:
            first = nystrom.scores(parts, under(STACKED, self._widened), posts, featurizer)
            scores += first @ held["stacked.weights"]
        return np.asarray(scores)


def fit_head(
    job: Job,
    names: list[str],
    featurizer: Featurizer,
    judged: pd.Index | None = None,
    meant_for: pd.DataFrame | None = None,
) -> tuple[Head, pd.Series]:
    """Also gives each target post's held-out error. Choices follow the `judged` ones, or all.

    Of too many posts, those that it is `meant_for` are fitted exactly: by default the local ones.
    """
    settings, parts = job.settings.plus, Parts(job.encoders.plus)
    posts, others = _exact_and_others(job.part("train"), meant_for, settings.max_posts)
    labels, groups = job.labels(posts), pd.factorize(posts["group"])[0]
    targets = _signs(labels, job.classes)
    target = posts.index.isin(target_posts(posts).index)

    learnt = parts.learn(names, posts, featurizer)
    known = {name: learnt[f"{name}.posts"].astype(np.float32) for name in held_parts(learnt)}
    distances = {name: squared_distances(own, own) for name, own in known.items()}
    linear = {}
    if LETTERS in names:
        counts = letter_counts(posts)
        tfidf = TfidfTransformer().fit(counts[target])
        linear[LETTERS] = tfidf.transform(counts)
    if len(others):
        stacked = _fit_others(replace(job, posts=others), names, featurizer)
        first = nystrom.scores(parts, stacked, posts, featurizer)
        scale = 1 / np.sqrt(np.square(first).sum(axis=1).mean())  # as long as the other parts
        linear[STACKED] = first * scale
    products = {name: safe_sparse_dot(x, x.T, dense_output=True) for name, x in linear.items()}

    @cache
    def solved(choice: Choice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The posts that have any weight, their coefficients, and the targets' held-out scores."""
        weights = np.where(target, 1, choice.non_local_weight)
        used = weights > 0
        kernel = np.full((len(posts), len(posts)), BIAS, np.float32)
        kernel += gaussian([distances[name] for name in choice.parts if name in distances])
        kernel += sum(products[name] for name in choice.parts if name in products)
        coefficients, held_out = solve_ridge(
            kernel[np.ix_(used, used)], targets[used], choice.penalty / weights[used], groups[used]
        )
        return used, coefficients, held_out[target[used]]

    def errors(choice: Choice) -> pd.Series:
        squares = np.square(solved(choice)[2] - targets[target]).mean(axis=1)
        return pd.Series(squares, posts.index[target])

    def error(choice: Choice) -> float:
        return float(errors(choice).reindex(judged).mean())

    weights = [0.0] if target.all() else [0.0, *settings.non_local_weights]
    choice = _choose((*distances, *linear), settings.penalties, weights, error)
    used, coefficients, held_out = solved(choice)

    kept = {"coefficients": coefficients}
    kept["temperature"] = np.array([fit_temperature(held_out, labels[target])])
    for name in choice.parts:
        if name in linear:  # summed over the posts, so that no one post's letters are kept
            kept[f"{name}.weights"] = linear[name][used].T @ coefficients
        else:
            kept[f"{name}.moments"] = learnt[f"{name}.moments"]
            kept[f"{name}.posts"] = learnt[f"{name}.posts"][used]
    if LETTERS in choice.parts:
        kept["letters.idf"] = tfidf.idf_
    if STACKED in choice.parts:
        kept |= prefixed(STACKED, stacked) | {"stacked.weights": kept["stacked.weights"] * scale}
    return Head(choice, kept), errors(choice)


def _signs(labels: np.ndarray, classes: int) -> np.ndarray:
    return np.asarray(2 * np.eye(classes, dtype=np.float32)[labels] - 1)


def _exact_and_others(
    posts: pd.DataFrame, wanted: pd.DataFrame | None, limit: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """No group is in both."""
    if len(posts) <= limit:
        return posts, posts[:0]
    wanted = target_posts(posts) if wanted is None else wanted
    draws = pd.util.hash_pandas_object(wanted["group"], index=False)
    exact = wanted.loc[draws.sort_values(kind="stable").index[:limit]].sort_index()
    return exact, posts[~posts["group"].isin(exact["group"])]


def _fit_others(job: Job, names: list[str], featurizer: Featurizer) -> Tensors:
    key, parts = (job.key(), names), Parts(job.encoders.plus)
    if _last_stacked.get(featurizer, [None])[0] != key:
        # Finer classes, where a source has them, let the next fit weigh each kind of post afresh.
        finer = job.posts["label_6"].fillna(0).to_numpy(int) * job.classes + job.labels(job.posts)
        kinds, classes = np.unique(finer, return_inverse=True)
        targets, penalties = _signs(classes, max(len(kinds), 2)), job.settings.plus.penalties
        learnt = nystrom.fit(parts, names, job.posts, targets, penalties, featurizer)
        _last_stacked[featurizer] = key, learnt
    return _last_stacked[featurizer][1]


def _choose(
    available: tuple[str, ...],
    penalties: list[float],
    weights: list[float],
    error: Callable[[Choice], float],
) -> Choice:
    """One decision at a time: the penalty, each part, the penalty again, then non-local posts."""
    best = min((Choice(available, penalty, 0) for penalty in penalties), key=error)
    for name in reversed(available):
        if fewer := tuple(part for part in best.parts if part != name):
            best = min(replace(best, parts=fewer), best, key=error)
    best = min((replace(best, penalty=penalty) for penalty in penalties), key=error)
    return min((replace(best, non_local_weight=weight) for weight in weights), key=error)


def solve_ridge(
    kernel: np.ndarray, targets: np.ndarray, penalties: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients, and each post's scores from the fit that leaves its whole group out."""
    matrix = (kernel + np.diag(penalties)).astype(np.float32)
    inverse = linalg.inv(matrix, overwrite_a=True, check_finite=False, assume_a="pos")
    coefficients = inverse @ targets
    residuals = coefficients / inverse.diagonal()[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        residuals[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], coefficients[rows])
    return coefficients, targets - residuals
