"""Whether a picture's vector lies outside the region that the training pictures fill."""

import numpy as np
from sklearn.model_selection import GroupKFold
from sklearn.utils.extmath import randomized_svd

from mmic.models.base import Tensors

DIRECTIONS = 64
FOLDS = 5


def _subspace(vectors: np.ndarray) -> Tensors:
    centre = vectors.mean(axis=0)
    count = max(min(DIRECTIONS, min(vectors.shape) // 4), 1)
    _, sizes, directions = randomized_svd(vectors - centre, count, random_state=0)
    rest = (np.square(vectors - centre).sum() - np.square(sizes).sum()) / (
        vectors.size - len(vectors) * count
    )
    spread = np.sqrt(np.append(sizes**2 / len(vectors), max(rest, 0)) + 1e-9)
    return {"centre": centre, "directions": np.ascontiguousarray(directions), "spread": spread}


def _distance(vectors: np.ndarray, learnt: Tensors) -> np.ndarray:
    """Mahalanobis distance, with one variance for all but the main directions."""
    offsets = vectors - learnt["centre"]
    along = np.square(offsets @ learnt["directions"].T)
    rest = np.square(offsets).sum(axis=1) - along.sum(axis=1)
    return np.asarray(np.column_stack([along, rest]) @ learnt["spread"] ** -2.0)


def learn_region(vectors: np.ndarray, groups: np.ndarray, false_alarms: float) -> Tensors:
    """Its limit is set on posts that did not shape it. Too few pictures give no region."""
    present = ~np.isnan(vectors).all(axis=1)
    vectors, groups = vectors[present], groups[present]
    if len(set(groups)) < 2 * FOLDS:
        return {}
    held_out = [
        _distance(vectors[fold], _subspace(vectors[rest]))
        for rest, fold in GroupKFold(FOLDS).split(vectors, groups=groups)
    ]
    limit = np.quantile(np.concatenate(held_out), 1 - false_alarms)
    return _subspace(vectors) | {"limit": np.array([limit])}


def is_outlier(vectors: np.ndarray, learnt: Tensors) -> np.ndarray:
    """False for a post without such a vector."""
    if not vectors.size:
        return np.zeros(len(vectors), bool)
    return np.asarray(_distance(vectors, learnt) > learnt["limit"])
