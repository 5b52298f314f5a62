"""Which pictures are the same: those that look alike or are crops, unless their words differ."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from mmic.matching.texts import overlap, shingles
from mmic.media.fingerprints import BITS, SAME_GRAPHIC
from mmic.media.messages import MESSAGE_WORDS, substance
from mmic.media.screenshots import screenshot_message
from mmic.media.text import clean_text

SAME_PHOTO = 76  # differing bits; in real data, unrelated photographs differ in over 80
BLOCK = 512
MOST_LINKS = 16
SAME_CAPTION = 0.5
Link = tuple[int, int]


def look_alikes(hashes: Sequence[str], graphic: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of an earlier and a later picture that look the same.

    Once a picture has MOST_LINKS earlier look-alikes, those stand for it, and later pictures are
    not compared with it. So a flood of near copies costs time in step with its size.
    """
    packed = np.frombuffer(bytes.fromhex("".join(hashes)), np.uint8).reshape(-1, BITS // 8)

    def signs(places: np.ndarray) -> np.ndarray:
        return np.unpackbits(packed[places], axis=1).astype(np.float32) * 2 - 1

    def alike(new: np.ndarray, old: np.ndarray) -> sparse.csr_array:
        products = signs(new) @ signs(old).T
        row, column = np.nonzero(products >= BITS - 2 * SAME_PHOTO)
        is_strict = graphic[new[row]] | graphic[old[column]]
        same = ~is_strict | (products[row, column] >= BITS - 2 * SAME_GRAPHIC)
        return sparse.csr_array((same[same], (row[same], column[same])), products.shape)

    compared = np.ones(len(packed), bool)
    for start in range(0, len(packed), BLOCK):
        new = np.arange(start, min(start + BLOCK, len(packed)))
        old = np.flatnonzero(compared[: start + BLOCK])
        parts = [alike(new, old[n : n + 16 * BLOCK]) for n in range(0, len(old), 16 * BLOCK)]
        found = sparse.hstack(parts, format="csr")
        for place, columns in zip(new, np.split(found.indices, found.indptr[1:-1]), strict=True):
            earlier = old[columns]
            earlier = earlier[(earlier < place) & compared[earlier]][:MOST_LINKS]
            compared[place] = len(earlier) < MOST_LINKS
            yield from ((other, int(place)) for other in earlier.tolist())


def same_pictures(pictures: pd.DataFrame, cropped: list[Link]) -> np.ndarray:
    """Pictures that look alike or are crops, unless both carry words and the words differ."""
    texts = list(written_in(pictures))
    runs = shingles(texts)

    def agreeing(links: Iterable[Link], worded: list[bool], share: float) -> np.ndarray:
        pairs = np.array(list(links), int).reshape(-1, 2)
        return pairs[~np.array(worded, bool)[pairs].all(axis=1) | (overlap(runs, pairs) >= share)]

    alike = look_alikes(list(pictures["hash"]), pictures["graphic"].to_numpy(bool))
    whole = agreeing(alike, [len(text.split()) > 1 for text in texts], SAME_CAPTION)
    # A crop cuts into captions and watermarks.
    captioned = [substance(text) >= MESSAGE_WORDS for text in texts]
    return np.vstack([whole, agreeing(cropped, captioned, SAME_CAPTION / 2)])


def written_in(pictures: pd.DataFrame) -> pd.Series:
    return pictures["text"].map(lambda text: clean_text(screenshot_message(text)))
