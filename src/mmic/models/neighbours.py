"""Judging a post by the held-out posts that are nearest to it in subject and in wording.

They are kept as vectors and hashes, without their text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from mmic.matching.texts import signatures
from mmic.media.language import language_or_english
from mmic.media.text import clean_text, wording
from mmic.models.base import Tensors, short_hashes

NEAREST = 20
FEWEST_RIGHT = 15  # of those; tossing a coin does as well one time in fifty
MOST_GROUPS = 6000
NEAR_COPY = 0.5  # share of five-letter runs in common
BLOCK = 1000

STRANGE = "it is unlike the posts that the model learnt from"
FOREIGN = "it is in a language that the model has hardly seen"
UNRELIABLE = "the model was often wrong on posts like it"
ALTERED = "it is a near copy of a post that the model learnt from, with other words"
OVERRULED = "the same message was ruled the other way"


@dataclass(frozen=True)
class Neighbours:
    learnt: Tensors

    @cached_property
    def _subjects(self) -> np.ndarray:
        return self.learnt["subjects"].astype(np.float32)

    def nearest(self, vectors: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean cosine to the nearest posts, and on how many of them the model was right.

        `own` is the place of each post's own group among them, which is passed over, or -1.
        """
        closeness, right = [], []
        for start in range(0, len(vectors), BLOCK):
            cosines = normalize(vectors[start : start + BLOCK]) @ self._subjects.T
            cosines[own[start : start + BLOCK, None] == np.arange(len(self._subjects))] = -1
            places = np.argpartition(-cosines, NEAREST, axis=1)[:, :NEAREST]
            closeness.append(np.take_along_axis(cosines, places, 1).mean(axis=1))
            right.append(self.learnt["right"][places].sum(axis=1))
        return np.concatenate(closeness), np.concatenate(right)

    def doubts(
        self, texts: Sequence[str], vectors: np.ndarray, own: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        closeness, right = self.nearest(vectors, np.full(len(texts), -1) if own is None else own)
        foreign = ~np.isin(short_hashes(map(language_or_english, texts)), self.learnt["languages"])
        strange = ~foreign & (closeness < self.learnt["limit"])
        return {
            FOREIGN: foreign,
            STRANGE: strange,
            UNRELIABLE: ~foreign & ~strange & (right < FEWEST_RIGHT),
        }

    def copy_doubts(self, texts: Sequence[str], labels: np.ndarray) -> dict[str, np.ndarray]:
        """A model takes a forgery for the notice that it imitates, and a denial for the hoax."""
        known, ruled = self.learnt["wordings"], self.learnt["labels"]
        words = short_hashes(map(wording, texts))
        overruled = np.where(labels, np.isin(words, known[~ruled]), np.isin(words, known[ruled]))
        shares = [(own == self.learnt["signatures"]).mean(axis=1).max() for own in _signed(texts)]
        return {
            ALTERED: (np.array(shares) >= NEAR_COPY) & ~np.isin(words, known),
            OVERRULED: overruled,
        }


def fit_neighbours(
    posts: pd.DataFrame, texts: Sequence[str], vectors: np.ndarray, out_of_distribution: float
) -> tuple[Neighbours, dict[str, np.ndarray]]:
    """From held-out posts with their `probability`. Also gives the doubts about those very posts.

    Each group speaks once, so that twenty copies of one hoax do not make its subject familiar.
    """
    labels, groups = posts["label"].to_numpy(bool), pd.factorize(posts["group"])[0]
    first = np.unique(groups, return_index=True)[1]
    kept = np.sort(np.random.default_rng(0).permutation(first)[:MOST_GROUPS])
    own = pd.Index(groups[kept]).get_indexer(groups)
    languages = pd.Series([language_or_english(texts[n]) for n in kept.tolist()]).value_counts()
    learnt = {
        "subjects": normalize(vectors[kept]).astype(np.float16),
        "right": ((posts["probability"].to_numpy() > 0.5) == labels)[kept],
        "languages": short_hashes(languages.index[languages >= NEAREST]),
        "wordings": short_hashes(map(wording, texts)),
        "labels": labels,
        "signatures": _signed(texts),
    }
    closeness, _ = Neighbours(learnt).nearest(vectors[kept], own[kept])
    neighbours = Neighbours(learnt | {"limit": np.quantile(closeness, [out_of_distribution])})
    return neighbours, neighbours.doubts(texts, vectors, own)


def _signed(texts: Sequence[str]) -> np.ndarray:
    return signatures([clean_text(text) for text in texts])
