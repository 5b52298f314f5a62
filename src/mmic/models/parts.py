"""What MMiC+ knows of a post: vectors of its text and photographs, and its letters."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from mmic.features.featurizer import Featurizer, texts_for
from mmic.matching.translation import corrected
from mmic.media.messages import messages
from mmic.models.base import Tensors, typical
from mmic.settings import CaptionEncoding, Encoders, Encoding, MessageEncoding, MultilingualEncoding

LETTERS, MULTILINGUAL = "letters", "multilingual"
LETTER_COLUMNS = 2**18
SIMILARITY_WEIGHT = 0.45  # of a standardised cosine, beside vectors of length one


@dataclass(frozen=True)
class Parts:
    named: Encoders
    captions_only: bool = True  # format 1 ran an image-and-text model on every post's text

    @cached_property
    def encodings(self) -> dict[str, list[Encoding]]:
        """Each part's name, and the encoders that it needs."""
        caption = CaptionEncoding if self.captions_only else MessageEncoding
        texts = [
            (caption if name in self.named.images else MessageEncoding)(encoder=name)
            for name in self.named.texts
        ]
        parts: dict[str, list[Encoding]] = {f"text {n}": [spec] for n, spec in enumerate(texts)}
        if self.named.multilingual:
            parts[MULTILINGUAL] = [MultilingualEncoding.of(self.named.multilingual)]
        for number, image in enumerate(self.named.image_encodings()):
            parts[f"picture {number}"] = [image]
            for text in texts:
                if text.encoder == image.encoder:  # both towers of one model share a space
                    parts[f"agreement {number}"] = [text, image]
        return parts

    def vectors(
        self, names: Collection[str], posts: pd.DataFrame, featurizer: Featurizer
    ) -> dict[str, np.ndarray]:
        """NaN where a post lacks a part. A part that every post lacks is absent."""
        found = {}
        for name, specs in self.encodings.items():
            vectors = [featurizer.vectors(spec, posts) for spec in specs if name in names]
            if vectors and all(each.size for each in vectors):
                found[name] = _agreement(*vectors) if len(vectors) == 2 else vectors[0]
            if name in found and isinstance(spec := specs[0], MultilingualEncoding):
                found[name] = corrected(spec, texts_for(spec, posts), found[name])
        return found

    def learn(self, names: Collection[str], posts: pd.DataFrame, featurizer: Featurizer) -> Tensors:
        """The posts' standardised parts, against which others are measured."""
        learnt = {}
        for name, vectors in self.vectors(names, posts, featurizer).items():
            learnt[f"{name}.moments"] = scale = moments(typical(vectors, posts))
            learnt[f"{name}.posts"] = standardised(name, vectors, scale).astype(np.float16)
        return learnt

    def closeness(
        self, learnt: Tensors, posts: pd.DataFrame, featurizer: Featurizer
    ) -> np.ndarray | float:
        """The Gaussian kernel between some posts and those that were learnt."""
        names = held_parts(learnt)
        vectors, distances = self.vectors(names, posts, featurizer), []
        for name in names:
            known = np.asarray(learnt[f"{name}.posts"], np.float32)
            own = np.zeros((len(posts), known.shape[1]), np.float32)
            if name in vectors:
                own = standardised(name, vectors[name], learnt[f"{name}.moments"])
            distances.append(squared_distances(own, known))
        return gaussian(distances)


def held_parts(learnt: Tensors) -> list[str]:
    return [key.removesuffix(".posts") for key in learnt if key.endswith(".posts")]


def widened(learnt: Tensors) -> Tensors:
    """Done once, since it takes longer than comparing one post with them."""
    return {k: v.astype(np.float32) if v.dtype == np.float16 else v for k, v in learnt.items()}


def squared_distances(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """scikit-learn's would copy both to double precision, which a smooth kernel has no use for."""
    lengths = row_norms(ours, squared=True)[:, None] + row_norms(theirs, squared=True)
    return np.asarray(lengths - 2 * (ours @ theirs.T))


def gaussian(distances: list[np.ndarray]) -> np.ndarray | float:
    return np.asarray(np.exp(sum(distances) / (-2 * len(distances)))) if distances else 0.0


def _agreement(*vectors: np.ndarray) -> np.ndarray:
    """The product of a text's and a picture's vectors, and last its sum: their cosine."""
    text, picture = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in vectors)
    return np.column_stack([text * picture, (text * picture).sum(axis=1)])


def moments(vectors: np.ndarray) -> np.ndarray:
    return np.stack([np.nanmean(vectors, axis=0), np.nanstd(vectors, axis=0) + 1e-6])


def standardised(name: str, vectors: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Of length one, or zero for a post that lacks the part."""
    scores = np.nan_to_num((vectors - moments[0]) / moments[1])
    if not name.startswith("agreement"):
        return np.asarray(normalize(scores))
    return np.column_stack([normalize(scores[:, :-1]), SIMILARITY_WEIGHT * scores[:, -1]])


def letter_counts(posts: pd.DataFrame) -> sparse.csr_matrix:
    """Runs of one to four characters, which need no pretraining and so serve every language."""
    runs = HashingVectorizer(
        analyzer="char",
        ngram_range=(1, 4),
        lowercase=False,
        n_features=LETTER_COLUMNS,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    return runs.transform(messages(posts)).log1p()


def letter_scores(learnt: Tensors, posts: pd.DataFrame) -> np.ndarray:
    letters = normalize(letter_counts(posts).multiply(learnt["letters.idf"]))
    return np.asarray(letters @ learnt["letters.weights"])
