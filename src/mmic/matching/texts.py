"""Finding texts that are nearly the same, in time that grows linearly with their number."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

SAME_TEXT = 0.6  # share of five-letter runs in common
BANDS, HASHES_A_BAND = 40, 4  # finds 99.6% of pairs at that share
NEIGHBOURS = 4
CHUNK = 50_000


def shingles(texts: Sequence[str]) -> sparse.csr_matrix:
    """Each text's runs of five letters. Spaces are dropped, because OCR loses some."""
    runs = HashingVectorizer(
        analyzer="char", ngram_range=(5, 5), n_features=2**30, binary=True, norm=None, dtype="f4"
    )
    return runs.transform([text.replace(" ", "").ljust(5, "_") for text in texts] or [""])


def overlap(runs: sparse.csr_matrix, pairs: np.ndarray) -> np.ndarray:
    """The Jaccard similarity of each pair of rows."""
    sizes = runs.getnnz(axis=1)
    chunks = np.array_split(pairs, len(pairs) // CHUNK + 1)
    common = np.concatenate([runs[c[:, 0]].multiply(runs[c[:, 1]]).getnnz(axis=1) for c in chunks])
    return np.asarray(common / (sizes[pairs].sum(axis=1) - common))


def _min_hashes(runs: sparse.csr_matrix) -> Iterator[np.ndarray]:
    columns = runs.indices.astype(np.uint32)
    multipliers = np.random.RandomState(0).randint(2**31, size=BANDS * HASHES_A_BAND) * 2 + 1
    for multiplier in multipliers.astype(np.uint32):
        yield np.minimum.reduceat(columns * multiplier, runs.indptr[:-1])


def signatures(texts: Sequence[str]) -> np.ndarray:
    """Rows that agree in about the share of runs that their texts have in common.

    Only a byte of each hash is kept, so that the runs cannot be read back.
    """
    return np.column_stack([hashes.astype(np.uint8) for hashes in _min_hashes(shingles(texts))])


def near_duplicates(texts: Sequence[str]) -> np.ndarray:
    """Pairs of positions of nearly equal texts, by MinHash.

    A text is compared only with earlier ones, so adding texts changes no pair among the old.
    """
    if not texts:
        return np.empty((0, 2), int)
    runs = shingles(texts)
    candidates = np.empty(0, np.int64)
    for band in batched(_min_hashes(runs), HASHES_A_BAND):
        bucket = np.zeros(len(texts), np.uint64)
        for smallest in band:
            bucket = bucket * np.uint64(0x9E3779B97F4A7C15) + smallest
        order = np.argsort(bucket, kind="stable")
        found = [candidates]
        for step in range(1, NEIGHBOURS + 1):
            earlier, later = order[:-step], order[step:]
            found.append((earlier * len(texts) + later)[bucket[earlier] == bucket[later]])
        candidates = np.concatenate(found)
    pairs = np.column_stack(np.divmod(np.unique(candidates), len(texts)))
    return pairs[overlap(runs, pairs) >= SAME_TEXT]
