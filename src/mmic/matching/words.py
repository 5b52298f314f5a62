"""Searching by words: BM25, and how much of each text the other one holds."""

from collections.abc import Sequence

import bm25s
import numpy as np
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer

from mmic.media.text import clean_text

_stemmer = Stemmer.Stemmer("english")
_runs = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), binary=True, alternate_sign=False)


def content_words(text: str) -> list[str]:
    return [word for word in clean_text(text).split() if word not in ENGLISH_STOP_WORDS]


def stems(text: str) -> list[str]:
    return list(_stemmer.stemWords(content_words(text)))


def spelling_similarity(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """The cosine of each pair's runs of letters, which survive a slip or a lost space."""
    ours, theirs = (
        _runs.transform(" ".join(content_words(t)) for t in side) for side in (texts, others)
    )
    return np.asarray(ours.multiply(theirs).sum(axis=1)).ravel()


class WordIndex:
    """Every score is a share, so that it means the same among ten documents or a million."""

    def __init__(self, documents: Sequence[str]) -> None:
        self._bm25, self._size = bm25s.BM25(), len(documents)
        self._bm25.index([stems(text) or ["_"] for text in documents], show_progress=False)
        self._counts = np.diff(self._bm25.scores["indptr"])

    def _rarity(self, stem: str) -> float:
        place = self._bm25.vocab_dict.get(stem)
        return float(np.log1p(self._size / (0.5 if place is None else self._counts[place])))

    def scores(self, query: str) -> np.ndarray:
        if not (words := list(dict.fromkeys(stems(query)))):
            return np.zeros(self._size, np.float32)
        return np.asarray(self._bm25.get_scores(words) / sum(map(self._rarity, words)))

    def share_in(self, text: str, other: str) -> float:
        """How much of a text's words the other has, with rare ones counting most."""
        own = {stem: self._rarity(stem) for stem in stems(text)}
        shared = sum(own[stem] for stem in own.keys() & set(stems(other)))
        return shared / (sum(own.values()) or 1)
