"""How well pictures are read, and what the glance at photographs misses. Needs MMIC_REAL_DATA."""

import os
from collections import Counter
from pathlib import Path

import pandas as pd

from mmic.media.images import load_picture
from mmic.media.ocr import read_text
from mmic.media.screenshots import screenshot_message
from mmic.media.text import clean_text
from mmic.parallel import in_threads

DATA = Path(os.environ["MMIC_REAL_DATA"])
SCREENSHOTS = 200


def words(file: Path, photograph: bool) -> Counter[str]:
    text = read_text(load_picture(file.read_bytes()), photograph)
    return Counter(clean_text(screenshot_message(text)).split())


def main() -> None:
    truth = pd.read_csv(DATA / "screenshot-text.csv").sample(SCREENSHOTS, random_state=1)
    complaints = pd.read_csv(DATA / "complaints/complaints.csv", index_col="complaint_ref")
    files = [
        DATA / "complaints" / name for name in complaints["attachments"][truth["complaint_ref"]]
    ]
    read = list(in_threads(lambda file: words(file, photograph=True), files))
    drawn = [Counter(clean_text(text).split()) for text in truth["text"]]
    right = sum((ours & theirs).total() for ours, theirs in zip(read, drawn, strict=True))
    print(
        f"Screenshots, each taken for a photograph: {read.count(Counter())} of {len(read)} missed, "
        f"{right / sum(each.total() for each in drawn):.1%} of the words read"
    )

    photos = sorted((DATA / "mediaeval/images").iterdir())
    counts = in_threads(lambda file: words(file, photograph=False).total(), photos)
    captioned = [file for file, count in zip(photos, counts, strict=True) if count >= 3]
    missed = sum(not words(file, photograph=True) for file in captioned)
    print(f"MediaEval's pictures with three words or more: {missed} of {len(captioned)} missed")


if __name__ == "__main__":
    main()
