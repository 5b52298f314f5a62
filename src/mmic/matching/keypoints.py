"""Finding a photograph again after it has been cropped, which changes its hash completely."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from PIL import ImageOps
from scipy import sparse

from mmic.features.store import Store, cached_rows
from mmic.media.images import ReadPicture, load_picture

SIDE, SHRINK = 512, 8  # keypoints are found at this size, and a sketch is this much smaller
KEYPOINTS = 400
NEAR = 50  # differing bits of 256
FEWEST = 10  # keypoints that must agree
VOTES, CANDIDATES, MOST_HOLDERS = 2, 8, 64
SAME_SKETCH, MIN_OVERLAP = 0.9, 0.3


def find_keypoints(
    keys: Sequence[str], read: ReadPicture, cache: Path | None, read_from: Sequence[Path]
) -> pd.DataFrame:
    """Each picture's ORB `points` with their `marks`, and a small `sketch` of it."""

    def look(key: str) -> dict[str, Any]:
        picture = load_picture(read(key), at_least=SIDE).convert("L")
        scale = SIDE / max(picture.size)
        grey = picture.resize([max(round(side * scale), 2 * SHRINK) for side in picture.size])
        finder = cv2.ORB.create(KEYPOINTS, fastThreshold=10)
        points, marks = finder.detectAndCompute(np.array(ImageOps.autocontrast(grey)), None)
        sketch = grey.reduce(SHRINK)
        return {
            "points": np.array([point.pt for point in points], np.float32).tobytes(),
            "marks": marks.tobytes() if points else b"",
            "sketch": sketch.tobytes(),
            "width": sketch.width,
        }

    # The store keeps the name that it has in existing projects.
    store = Store(cache, "landmarks", {"preprocessing": 1}, read_from)
    return cached_rows(store, keys, look, "Indexing photographs")


def crops(photos: pd.DataFrame, among: int | None = None) -> Iterator[tuple[str, list[str]]]:
    """Each photograph that is part of an earlier one, or the reverse, with those earlier keys.

    With `among`, only so many first ones are searched, and only for the rest. No later photograph
    changes what is found for an earlier one.
    """
    rows = list(photos.itertuples())
    words = _words(rows)
    holders = _first_holders(words[:among])
    for place in range(among or 0, len(rows)):
        own = words.indices[words.indptr[place] : words.indptr[place + 1]]
        others, votes = np.unique(holders[own].indices, return_counts=True)
        others, votes = (each[(others < place) & (votes >= VOTES)] for each in (others, votes))
        likely = others[np.argsort(-votes, kind="stable")[:CANDIDATES]]
        if found := [n for n in likely if _coincide(rows[place], rows[n])]:
            yield str(rows[place].Index), [str(rows[n].Index) for n in found]


def _first_holders(words: sparse.csr_array) -> sparse.csr_array:
    """For each word, the first photographs with it. More would make near copies quadratic."""
    holders = words.T.tocsr()
    starts = np.repeat(holders.indptr[:-1], np.diff(holders.indptr))
    holders.data[np.arange(holders.nnz) - starts >= MOST_HOLDERS] = 0
    holders.eliminate_zeros()
    return holders


def _words(rows: list[Any]) -> sparse.csr_array:
    """Each eighth of a mark is a word. Marks of the same spot tend to share one."""
    places = np.arange(8, dtype=np.int64) << 32
    own = [np.unique(_marks(row).view(np.uint32) + places) for row in rows]
    columns = np.unique(np.concatenate([places[:0], *own]), return_inverse=True)[1]
    starts, shape = np.cumsum([0, *map(len, own)]), (len(rows), columns.max(initial=0) + 1)
    return sparse.csr_array((np.ones(len(columns), np.int32), columns, starts), shape)


def _marks(row: Any) -> np.ndarray:
    return np.frombuffer(row.marks, np.uint8).reshape(-1, 32)


def _coincide(new: Any, old: Any) -> bool:
    """Keypoints align the two, and then all that overlaps must agree: a shared logo is no match."""
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(_marks(new), _marks(old))
    pairs = np.array([(m.queryIdx, m.trainIdx) for m in matches if m.distance < NEAR])
    if len(pairs) < FEWEST:
        return False
    here, there = (np.frombuffer(r.points, np.float32).reshape(-1, 2) for r in (new, old))
    move, agreeing = cv2.estimateAffinePartial2D(here[pairs[:, 0]], there[pairs[:, 1]])
    if move is None or agreeing.sum() < FEWEST:
        return False
    ours, theirs = (np.frombuffer(r.sketch, np.uint8).reshape(-1, r.width) for r in (new, old))
    move[:, 2] /= SHRINK
    moved = cv2.warpAffine(ours.astype("f4"), move, theirs.shape[::-1], borderValue=(np.nan,))
    shared = ~np.isnan(moved)
    larger = max(theirs.size, ours.size * abs(np.linalg.det(move[:, :2])))
    return bool(
        shared.sum() > MIN_OVERLAP * larger
        and np.corrcoef(moved[shared], theirs[shared])[0, 1] > SAME_SKETCH
    )
