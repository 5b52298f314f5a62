"""The paper's two classical baselines: Gaussian Naive Bayes and logistic regression on TF-IDF."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs import mean_variance_axis

from mmic.features.featurizer import Featurizer
from mmic.media.text import clean_text
from mmic.models.base import Curve, Family, Job, Model, Tensors
from mmic.settings import Encoding, Section

VARIANCE_SMOOTHING = 1e-9  # scikit-learn's


def _counts(posts: pd.DataFrame) -> sparse.csr_matrix:
    """Words are hashed, so that a saved model holds none of them."""
    words = HashingVectorizer(
        analyzer=lambda text: clean_text(text).split(), alternate_sign=False, norm=None
    )
    return words.transform(posts["text"])


@dataclass(frozen=True)
class TfidfModel:
    """Both baselines score a class as squares·x² + weights·x + bias, which keeps x sparse."""

    tensors: Tensors

    @property
    def encoders(self) -> list[Encoding]:
        return []

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        held = self.tensors
        x = normalize(_counts(posts)[:, held["terms"]].multiply(held["idf"]))
        scores = x.power(2) @ held["squares"].T + x @ held["weights"].T + held["bias"]
        return np.asarray(softmax(scores, axis=1))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        return {}, self.tensors


class TfidfSettings(Section):
    tfidf_terms: PositiveInt = 10_000


class Logistic(Family):
    title, Settings, can_be_champion = "LR", TfidfSettings, False

    def fit(self, job: Job, featurizer: Featurizer) -> tuple[Model, Curve]:
        train = job.part("train")
        counts, labels = _counts(train), job.labels(train)
        used, frequency = np.unique(counts.indices, return_counts=True)
        terms = np.sort(used[np.argsort(-frequency, kind="stable")[: job.settings.tfidf_terms]])
        tfidf = TfidfTransformer()
        x, seen = tfidf.fit_transform(counts[:, terms]), np.unique(labels)
        squares, weights = np.zeros((2, job.classes, len(terms)))
        bias = np.full(job.classes, -np.inf)  # a class without training posts is never predicted
        squares[seen], weights[seen], bias[seen] = self.coefficients(x, labels)
        arrays = {"terms": terms, "idf": tfidf.idf_, "squares": squares, "weights": weights}
        return TfidfModel(arrays | {"bias": bias}), []

    def restore(self, design: dict[str, Any], tensors: Tensors) -> Model:
        return TfidfModel(tensors)

    def coefficients(self, x: sparse.csr_matrix, labels: np.ndarray) -> tuple[Any, Any, Any]:
        fitted = LogisticRegression(max_iter=1000).fit(x, labels)
        rows = (len(fitted.classes_) - len(fitted.coef_), 0)  # of two, the first is the reference
        return 0, np.pad(fitted.coef_, (rows, (0, 0))), np.pad(fitted.intercept_, rows)


class NaiveBayes(Logistic):
    title = "NB"

    def coefficients(self, x: sparse.csr_matrix, labels: np.ndarray) -> tuple[Any, Any, Any]:
        """scikit-learn's GaussianNB, which would need the posts as a dense matrix."""
        classes, sizes = np.unique(labels, return_counts=True)
        moments = np.array([mean_variance_axis(x[labels == label], axis=0) for label in classes])
        smoothing = VARIANCE_SMOOTHING * (mean_variance_axis(x, axis=0)[1].max() or 1)
        mean, variance = moments[:, 0], moments[:, 1] + smoothing
        constant = (np.log(2 * np.pi * variance) + mean**2 / variance).sum(axis=1)
        return -0.5 / variance, mean / variance, np.log(sizes / sizes.sum()) - constant / 2
