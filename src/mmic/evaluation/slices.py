"""A model's answers to labelled posts, as scores with intervals for each slice of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mmic.evaluation.metrics import RESAMPLES, interval, rate_with_interval, resampled_f1
from mmic.evaluation.scores import measure_posts, review_rates
from mmic.media.messages import detected_languages
from mmic.sources.platforms import platform_name

CONFIDENT = 0.9


def with_outcomes(answers: pd.DataFrame) -> pd.DataFrame:
    """From posts with their `label`, `probability` and `doubts`."""
    is_false = answers["label"].to_numpy(bool)
    against = answers["probability"].mask(is_false, 1 - answers["probability"])
    return answers.assign(
        detected_language=detected_languages(answers),
        against=against,  # the probability that the model gives the other label
        wrong=(answers["probability"] > 0.5) != is_false,
        confident_error=against >= CONFIDENT,
    )


def slice_table(answers: pd.DataFrame) -> pd.DataFrame:
    rows = [{"slice": kind, "value": name} | _scores(part) for kind, name, part in _slices(answers)]
    return pd.DataFrame(rows).round(4)


def _slices(answers: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    yield "all", "all", answers
    kinds = {
        "source": answers["source"],
        "language": answers["detected_language"],
        "platform": answers["platform"].map(platform_name),
        "month": answers["date"].dt.strftime("%Y-%m").fillna(""),
        "picture": (answers["images"].map(len) > 0).map({True: "with", False: "without"}),
    }
    for kind, values in kinds.items():
        if (values != "").any():
            for name, part in answers.groupby(values.replace("", "none")):
                yield kind, str(name), part


def _scores(part: pd.DataFrame) -> dict[str, Any]:
    """Intervals are of 95%, over groups of copies."""
    found = {"posts": len(part)} | measure_posts(part)
    rates = {"accuracy": rate_with_interval(1 - part["wrong"].mean(), part["group"].nunique())}
    for name, rate in (rates | review_rates(part)).items():
        found |= {name: rate["rate"], f"{name}_low": rate["low"], f"{name}_high": rate["high"]}
    if "f1_macro" in found:
        predicted = (part["probability"] > 0.5).astype(int)
        fit = part.assign(label=part["label"].astype(int), predicted=predicted)
        draws = resampled_f1(
            fit.assign(model="", repeat=0, classes=2), "macro", np.ones(2, bool), RESAMPLES
        )
        found["f1_macro_low"], found["f1_macro_high"] = interval(draws[""])
    return found | {
        "confident_errors": int(part["confident_error"].sum()),
        "errors_without_review": int((part["wrong"] & (part["doubts"] == "")).sum()),
    }
