"""Concept drift: do recent posts still resemble those that the champion knows?"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from scipy.stats import fisher_exact

from mmic.dataset.filter import is_empty
from mmic.dataset.stored import stored_pictures
from mmic.evaluation.figures import svg
from mmic.features.featurizer import Featurizer
from mmic.inference.detector import Detector
from mmic.matching.groups import copy_groups
from mmic.models.base import target_posts
from mmic.models.parts import moments, standardised
from mmic.project import Project
from mmic.settings import MessageEncoding, MultilingualEncoding
from mmic.sources.posts import read_posts

ALARM = 0.01  # for each of three tests, which keeps false alarms under 5% in all
SAMPLE = 400
SHUFFLES = 999
TITLES = {
    "shift": "Shift in features (energy distance from the training posts)",
    "reviewed": "Share sent to review",
    "accuracy": "Accuracy on newly ruled posts",
}
SIGNS = {
    "shift": "their features have shifted",
    "reviewed": "more of them need review",
    "accuracy": "the champion is wrong on more of them",
}


def measure_drift(
    champion: Detector, recent: pd.DataFrame, known: pd.DataFrame, featurizer: Featurizer
) -> dict[str, float]:
    """`known` are the project's prepared posts, and `recent` ones that the champion has not met.

    Each sign comes with its `usual` value on held-out posts, and `p`, the chance of one as bad.
    """
    recent = recent.drop_duplicates("group")  # copies are one piece of evidence
    found: dict[str, float] = {"posts": len(recent), "ruled": recent["label"].count()}
    trained = target_posts(known[champion.has_learnt(known)])
    if min(len(recent), trained["group"].nunique()) < 2:
        return found
    both = pd.concat([_sample(trained), sample := _sample(recent)], ignore_index=True)
    found["shift"], found["shift_p"] = _shift(_vectors(champion, both, featurizer), len(sample))

    then = champion.reviewer.held_out(known).drop_duplicates("group")
    if len(then):
        now = champion.reviewer.assess(champion.model, recent, featurizer)
        found |= _rates("reviewed", now["doubts"] != "", then["reviewed"], "greater")
        found |= _rates("accuracy", _right(now), _right(then), "less")
    return {name: round(float(value), 4) for name, value in found.items()}


def alarms(found: dict[str, float]) -> list[str]:
    return [words for sign, words in SIGNS.items() if found.get(f"{sign}_p", 1) <= ALARM]


def _sample(posts: pd.DataFrame) -> pd.DataFrame:
    return posts.drop_duplicates("group").sample(frac=1, random_state=0)[:SAMPLE]


def _vectors(champion: Detector, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
    subject = [MessageEncoding(encoder=name) for name in [champion.reviewer.info.encoder] if name]
    specs = [spec for spec in champion.model.encoders if not isinstance(spec, MultilingualEncoding)]
    views = [featurizer.vectors(spec, posts) for spec in [*specs, *subject]]
    scaled = [standardised("", view, moments(view)) for view in views if view.size]
    return np.hstack([np.zeros((len(posts), 1)), *scaled])


def _shift(vectors: np.ndarray, recent: int) -> tuple[float, float]:
    """The energy distance of the last rows from the others, tested by shuffling which are which."""
    distances, old = squareform(pdist(vectors)), len(vectors) - recent
    is_recent = np.tile(np.arange(len(vectors)) >= old, (SHUFFLES + 1, 1)).astype(float)
    is_recent[1:] = np.random.default_rng(0).permuted(is_recent[1:], axis=1)
    within = ((is_recent @ distances) * is_recent).sum(axis=1)
    between = is_recent @ distances.sum(axis=1) - within
    rest = distances.sum() - within - 2 * between
    energy = 2 * between / (old * recent) - within / (recent**2 - recent) - rest / (old**2 - old)
    return float(energy[0]), float((energy >= energy[0] - 1e-9).mean())


def _right(answers: pd.DataFrame) -> pd.Series:
    ruled = answers[answers["label"].notna()]
    return (ruled["probability"] > 0.5) == ruled["label"].astype(bool)


def _rates(sign: str, now: pd.Series, then: pd.Series, worse: str) -> dict[str, float]:
    if now.empty:
        return {}
    chance = fisher_exact([[side.sum(), (~side).sum()] for side in (now, then)], worse).pvalue
    return {sign: now.mean(), f"{sign}_usual": then.mean(), f"{sign}_p": chance}


def drift_of_new_posts(project: Project, champion: Path, posts: pd.DataFrame) -> dict[str, float]:
    detector, read = Detector(champion, project), stored_pictures(project)
    decoded = detector.decode(posts, read, project.work / "recent")
    recent = decoded.inputs.assign(group=copy_groups(decoded.posts, decoded.pictures))
    recent = recent[~is_empty(recent) & ~detector.has_learnt(recent)]
    # The pipeline lags behind a withdrawal, so some of its posts may have lost their pictures.
    known = read_posts(project.posts)
    known = known.loc[[all(key in read for key in keys) for keys in known["images"]]]
    found = measure_drift(detector, recent, known, decoded.featurizer)
    decoded.featurizer.tidy()
    return found


def drift_svg(checks: pd.DataFrame) -> str:
    figure = Figure((8, 7), layout="constrained")
    times = pd.to_datetime(checks["time"])
    for axes, (sign, title) in zip(figure.subplots(3, sharex=True), TITLES.items(), strict=True):
        values = checks.reindex(columns=[sign, f"{sign}_usual", f"{sign}_p"]).to_numpy(float).T
        now, usual, alarmed = values[0], values[1], values[2] <= ALARM
        axes.plot(times, now, "o-", label="new posts")
        axes.plot(times, usual, ".--", color="grey", label="the champion's held-out posts")
        axes.plot(times[alarmed], now[alarmed], "X", color="crimson", markersize=11, label="drift")
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        if sign != "shift":
            axes.set_ylim(-0.05, 1.05)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return svg(figure)
