"""Time and memory to group and split a flood of near copies of one screenshot."""

import time
import tracemalloc

import numpy as np
import pandas as pd

from mmic.dataset.split import split_posts
from mmic.matching.groups import find_copies
from mmic.settings import Split

MESSAGE = "Tap water in the northern suburbs is poisoned, tell everyone before it is taken down"


def flood(count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Posts and their scans. Each differs in a few bits of its hash, and in a number."""
    random, keys = np.random.default_rng(0), [f"k{number}" for number in range(count)]
    bits = random.integers(2, size=256) ^ (random.random((count, 256)) < 0.015)
    pictures = {
        "hash": [row.tobytes().hex() for row in np.packbits(bits, axis=1)],
        "text": [f"{MESSAGE}\nsent {number}" for number in range(count)],
    }
    posts = pd.DataFrame({"id": keys, "images": [[key] for key in keys]})
    return (
        posts.assign(source="flood", text="", group="", batch=1, stratum=1),
        pd.DataFrame(pictures, keys).assign(graphic=True, plain=True, crop_of=""),
    )


def group(posts: pd.DataFrame, pictures: pd.DataFrame) -> int:
    return split_posts(posts, find_copies(posts, pictures), Split())["group"].nunique()


if __name__ == "__main__":
    for count in (500, 4000, 10_000, 40_000):
        inputs, start = flood(count), time.perf_counter()
        groups, seconds = group(*inputs), time.perf_counter() - start
        tracemalloc.start()
        group(*inputs)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{count:,} near copies: {groups} group(s), {seconds:.1f} s, {megabytes:,.0f} MB")
