"""Skill in one language says little of another, so each earns its own thresholds."""

import math

import numpy as np
import pandas as pd

from mmic.media.language import NAMES
from mmic.models import calibration
from mmic.models.base import Tensors
from mmic.models.info import LanguageInfo, ReviewInfo
from mmic.models.neighbours import FOREIGN
from mmic.settings import Review


def fit_languages(
    answers: pd.DataFrame, settings: Review, held_out_share: float
) -> tuple[Tensors, dict[str, LanguageInfo]]:
    """From held-out posts with their `probability`, `language` and whether they `passed`.

    The rate must hold among the posts that pass, since a batch may consist of those alone.
    """
    thresholds, records = {}, {}
    for language, own in answers.groupby("language"):
        once, passed = own.drop_duplicates("group"), own[own["passed"]]
        chance, labels = passed["probability"].to_numpy(), passed["label"].to_numpy(int)
        limits = calibration.thresholds(
            np.column_stack([1 - chance, chance]), labels, passed["group"].to_numpy(), settings
        )
        if limits is not None and calibration.beats_chance(
            once["probability"].to_numpy(), once["label"].to_numpy(int)
        ):
            thresholds[str(language)] = limits
        records[str(language)] = LanguageInfo(
            groups=len(once),
            decides=language in thresholds,
            rulings_needed=rulings_needed(once["label"], settings, held_out_share),
        )
    return thresholds, records


def rulings_needed(labels: pd.Series, settings: Review, held_out_share: float) -> int:
    lacking = calibration.groups_needed(settings) - np.bincount(labels.to_numpy(int), minlength=2)
    return math.ceil(lacking.clip(0).sum() / held_out_share)


def doubt(language: str, info: ReviewInfo) -> str:
    """Why a post in a language without thresholds goes to review."""
    known = info.languages.get(language)
    if needed := known.rulings_needed if known else info.rulings_needed:
        return f"{FOREIGN} ({NAMES[language]}, which needs at least {needed} more rulings)"
    return f"the model has not shown enough skill in {NAMES[language]}"


def standing(info: ReviewInfo) -> list[str]:
    return [
        f"Posts in {NAMES[language]} go to review: "
        + (
            f"at least {known.rulings_needed} more rulings on them are needed."
            if known.rulings_needed
            else "the model has not shown enough skill on them."
        )
        for language, known in info.languages.items()
        if not known.decides
    ]
