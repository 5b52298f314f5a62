"""MMiC+'s time and memory on as many cached posts as Fakeddit has, each with a photograph.

The texts are made of the words of Fakeddit's titles, and the vectors are random.
Give a folder with 6 GB free, and `write` to fill it or `fit` to time the fit.
"""

import os
import resource
import sys
import time
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd

from mmic.features.featurizer import Featurizer, input_keys
from mmic.features.texts import vector_table
from mmic.models.base import Job
from mmic.models.registry import family
from mmic.settings import Features, MultilingualEncoding
from mmic.sources.posts import as_posts

POSTS, WIDTH = 564_000, 768


def made_up() -> pd.DataFrame:
    path = Path(os.environ["MMIC_REAL_DATA"], "fakeddit-titles/multimodal_train.tsv")
    titles, random = (
        pd.read_csv(path, sep="\t").dropna(subset="clean_title"),
        np.random.default_rng(0),
    )
    rows = titles.sample(POSTS, replace=True, random_state=0).reset_index()
    words = random.choice(" ".join(titles["clean_title"]).split(), POSTS)
    ids = pd.Series(range(POSTS)).astype("str")
    fields = {"id": ids, "group": ids, "text": rows["clean_title"] + " " + words}
    fields |= {"label": 1 - rows["2_way_label"], "label_6": rows["6_way_label"]}
    posts = as_posts(pd.DataFrame(fields | {"images": [[id] for id in ids]}))
    return posts.assign(
        photos=posts["images"], image_text="", source="", local=False, split="train"
    )


def write(featurizer: Featurizer, posts: pd.DataFrame) -> None:
    def vectors(keys: list[str]) -> object:
        for chunk in batched(keys, 20_000):
            yield vector_table(chunk, np.random.default_rng().random((len(chunk), WIDTH), "f4"))

    for spec in family("mmic+").encodings(Features()):
        if not isinstance(spec, MultilingualEncoding):
            keys = list(input_keys(spec, posts))
            featurizer._store(spec, keys).locate(keys, vectors)


def fit(featurizer: Featurizer, posts: pd.DataFrame) -> None:
    start, busy = time.perf_counter(), time.process_time()
    model = Job("mmic+", posts, Features(), {}).fit(featurizer)[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    seconds, busy = time.perf_counter() - start, time.process_time() - busy
    print(f"{seconds:.0f} s, {busy:.0f} s of processor time, {peak:.1f} GB")
    print(model.heads["english"].choice)


if __name__ == "__main__":
    {"write": write, "fit": fit}[sys.argv[2]](
        Featurizer(None, "fp32", Path(sys.argv[1])), made_up()
    )
