"""A seeded sample of posts with usable pictures, with the classes in proportion."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mmic.errors import MmicError
from mmic.media.fingerprints import fingerprint
from mmic.media.images import UnusablePicture
from mmic.media.placeholders import is_placeholder
from mmic.parallel import in_threads

Obtain = Callable[[pd.DataFrame], pd.DataFrame]  # keeps the candidates that turn out usable


def sample(posts: pd.DataFrame, count: int, seed: int, obtain: Obtain) -> pd.DataFrame:
    """Each unusable post gives way to the next of its class, until there are none left."""
    shuffled = posts[posts["label"].notna()].drop_duplicates("id").sample(frac=1, random_state=seed)
    if count > len(shuffled):
        raise MmicError(f"There are only {len(shuffled):,} labelled posts. Ask for fewer.")
    classes = shuffled["label_6"].fillna(shuffled["label"]).astype(int)
    lacking = _quotas(classes.value_counts().sort_index(), count)
    chosen = []
    while (due := classes.groupby(classes).cumcount() < classes.map(lacking)).any():
        chosen.append(obtain(shuffled[due]))
        lacking = lacking.sub(classes[chosen[-1].index].value_counts(), fill_value=0)
        shuffled, classes = shuffled[~due], classes[~due]
    return pd.concat(chosen).sort_index()


def _quotas(sizes: pd.Series, count: int) -> pd.Series:
    """By largest remainder, so that they add up exactly."""
    exact = sizes * count / sizes.sum()
    quotas = np.floor(exact)
    quotas[(exact - quotas).nlargest(int(count - quotas.sum())).index] += 1
    return quotas


def shows_something(data: bytes, placeholders: Sequence[str]) -> bool:
    try:
        seen = fingerprint(data)
    except UnusablePicture:
        return False
    return not seen.blank and not is_placeholder(seen.hash, "", placeholders)


def sample_local(
    posts: pd.DataFrame, count: int, seed: int, placeholders: Sequence[str]
) -> pd.DataFrame:
    """Sample a copy on disk. If it has pictures, only posts with a usable one are taken."""

    def usable(files: list[Path]) -> bool:
        return any(shows_something(file.read_bytes(), placeholders) for file in files)

    def obtain(candidates: pd.DataFrame) -> pd.DataFrame:
        return candidates[list(in_threads(usable, candidates["images"]))]

    pictured = any(map(len, posts["images"]))
    return sample(posts, count, seed, obtain if pictured else lambda candidates: candidates)
