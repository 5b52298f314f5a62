"""Ridge regression on any number of posts, in time and memory that grow linearly with them.

The kernel is approximated by Nyström's method. Letters are sparse, and need no approximation.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

from mmic.features.featurizer import Featurizer
from mmic.models.base import Tensors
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
from mmic.parallel import progress

LANDMARKS = 4000
BLOCK = 10_000
JITTER = 1e-3  # landmarks may be copies of each other


def fit(
    parts: Parts,
    names: Collection[str],
    posts: pd.DataFrame,
    targets: np.ndarray,
    penalties: Sequence[float],
    featurizer: Featurizer,
) -> Tensors:
    """One fit for each penalty, and one on letters. Whoever uses their scores weighs them."""
    landmarks = posts.sample(min(LANDMARKS, len(posts)), random_state=0)
    learnt = parts.learn(names, landmarks, featurizer)
    if held_parts(learnt):
        known = widened(learnt)
        vectors = [known[f"{name}.posts"] for name in held_parts(known)]
        among = np.asarray(gaussian([squared_distances(own, own) for own in vectors]), float)
        among += JITTER * np.eye(len(among))
        centre = among.mean(axis=0)
        gram, products = np.zeros(among.shape), np.zeros((len(among), targets.shape[1]))
        for block in progress(list(_blocks(len(posts))), "Fitting, by the block"):
            # In double precision: its square is too ill-conditioned for single.
            kernel = parts.closeness(known, posts.iloc[block], featurizer) - centre
            gram += kernel.T @ kernel
            products += kernel.T @ (targets[block] - targets.mean(axis=0))
        solved = [linalg.solve(gram + p * among, products, assume_a="pos") for p in penalties]
        learnt |= {"centre": centre.astype("f4"), "coefficients": np.hstack(solved, dtype="f4")}
    if LETTERS in names:
        counts = sparse.vstack([letter_counts(posts.iloc[b]) for b in _blocks(len(posts))], "csr")
        tfidf = TfidfTransformer().fit(counts)
        ridge = Ridge(solver="sparse_cg", tol=1e-3, copy_X=False)
        weights = ridge.fit(tfidf.transform(counts, copy=False), targets).coef_.T
        learnt |= {"letters.idf": tfidf.idf_, "letters.weights": weights}
    return learnt


def scores(
    parts: Parts, learnt: Tensors, posts: pd.DataFrame, featurizer: Featurizer
) -> np.ndarray:
    found = [np.zeros((len(posts), 0))]
    if "coefficients" in learnt:
        kernel = parts.closeness(learnt, posts, featurizer) - learnt["centre"]
        found.append(kernel @ learnt["coefficients"])
    if "letters.weights" in learnt:
        found.append(letter_scores(learnt, posts))
    return np.hstack(found, dtype=np.float32)


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, count, BLOCK))
