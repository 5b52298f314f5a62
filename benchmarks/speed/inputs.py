"""The posts that are timed: the real data as it is, and at the sizes that phones make."""

import os
from pathlib import Path

import pandas as pd
from PIL import Image, ImageOps
from timing import WARM_UP

from mmic.settings import Layout
from mmic.sources.reading import read_labelled

DATA = Path(os.environ["MMIC_REAL_DATA"]).resolve()
FAKEDDIT, COMPLAINTS = DATA / "fakeddit", DATA / "complaints/complaints.csv"
CAMERA, SCREEN = (4032, 3024), (1170, 2532)


def photos(count: int) -> pd.DataFrame:
    return _sample(read_labelled(FAKEDDIT, "fakeddit", Layout()), count)


def screenshots(count: int) -> pd.DataFrame:
    return _sample(read_labelled(COMPLAINTS, "real411", Layout()), count)


def _sample(posts: pd.DataFrame, count: int) -> pd.DataFrame:
    usable = (posts["images"].map(len) == 1) & posts["topics"].isin(["", "misinformation"])
    return posts[usable].sample(count + WARM_UP, random_state=3)


def enlarged(posts: pd.DataFrame, size: tuple[int, int], folder: Path) -> pd.DataFrame:
    """A photograph fills the frame; a screenshot fills the screen's width."""
    folder.mkdir(exist_ok=True)
    resize = ImageOps.fit if size == CAMERA else ImageOps.pad
    files = [folder / f"{own[0].stem}.jpg" for own in posts["images"]]
    for (original,), file in zip(posts["images"], files, strict=True):
        resize(Image.open(original).convert("RGB"), size).save(file, quality=90)
    return posts.assign(images=[[file] for file in files])
