"""Encoding, fine-tuning and scoring from Python, beside the plain implementation."""

from collections.abc import Iterator
from pathlib import Path

import plain
from inputs import CAMERA, SCREEN, enlarged, photos, screenshots
from pipeline import DESK_MODEL, PHOTO_MODELS
from product import features, fine_tuning, scoring
from timing import against_plain

POSTS = 32


def measure(folder: Path) -> Iterator[str]:
    on_photos = [plain.scoring, True], [scoring, folder / PHOTO_MODELS["default"]]
    on_screenshots = [plain.scoring, False], [scoring, folder / DESK_MODEL]
    few, large = POSTS // 2, folder / "large"
    jobs = {
        "MMiC's features": (photos(POSTS), [plain.features], [features]),
        "Fine-tuning MMiC": (photos(few), [plain.fine_tuning], [fine_tuning]),
        "Scoring photos": (photos(POSTS), *on_photos),
        "Scoring a camera's photos": (enlarged(photos(few), CAMERA, large), *on_photos),
        "Scoring screenshots": (screenshots(POSTS), *on_screenshots),
        "Scoring whole screens": (enlarged(screenshots(few), SCREEN, large), *on_screenshots),
    }
    for name, job in jobs.items():
        yield f"{name}: {against_plain(*job)}"
