"""The answers, with all that a person needs in order to act on them."""

import numpy as np
import pandas as pd

from mmic.dataset.filter import NOT_ASSESSED
from mmic.inference.detector import Detector
from mmic.inference.evidence import resembles_false_claim
from mmic.inference.explanation import EFFECTS, key_words, part_effects
from mmic.inference.matcher import Decoded, Matcher
from mmic.matching.cards import compute_copy_keys
from mmic.models.neighbours import FOREIGN, STRANGE
from mmic.models.review import decides_nothing
from mmic.parallel import progress
from mmic.sources.platforms import platform_name
from mmic.sources.posts import MISINFORMATION, NOT_MISINFORMATION, column_of_lists


def rank_and_explain(
    detector: Matcher, decoded: Decoded, answers: pd.DataFrame, explain: int
) -> pd.DataFrame:
    """A row for each post, in the order given. Copies share a `rank`."""
    posts, featurizer = decoded.posts.assign(source=""), decoded.featurizer
    rank = _ranks(answers, compute_copy_keys(posts, "attachments"))
    effects, words = pd.DataFrame(), {}
    if isinstance(detector, Detector):
        scored = decoded.inputs[answers["probability"].notna()]
        order = answers["probability"].dropna().sort_values(ascending=False, kind="stable").index
        top = progress(pd.Series(rank[order], order).drop_duplicates().index[:explain], "Words")
        words = {n: key_words(detector, scored.loc[[n]], featurizer) for n in top}
        effects = part_effects(detector, scored, featurizer)
    return answers.assign(
        text=posts["text"],
        platform=posts["platform"].map(platform_name).astype("str"),
        language=posts["language"],
        rank=rank,
        copies=np.bincount(rank)[rank],
        **effects.reindex(posts.index, columns=EFFECTS),
        key_words=column_of_lists((words.get(n, []) for n in posts.index), posts.index),
    )


def urgency(answers: pd.DataFrame) -> pd.Series:
    """Hate speech and the like, claims like false ones, posts with no score, then by probability.

    Posts that are cleared come last of all: a low probability that needs review may mean nothing.
    """
    decided, probability = ~answers["needs_review"], answers["probability"]
    overruled = decided & (answers["label"] == MISINFORMATION) & (probability <= 0.5)
    cleared = decided & (answers["label"] == NOT_MISINFORMATION)
    ranked = (
        probability.mask(overruled, 1)
        .fillna(2)
        .mask(answers["evidence"].map(resembles_false_claim).astype(bool), 3)
    )
    ranked = ranked.mask(answers["reason"].str.contains(NOT_ASSESSED) & probability.isna(), 4)
    return ranked.mask(cleared, probability.fillna(0) - 2)


def _ranks(answers: pd.DataFrame, groups: list[str]) -> np.ndarray:
    """A post that needs review is never folded away under one that does not."""
    table = answers.assign(group=groups, urgency=urgency(answers))
    table["kind"] = table["urgency"].clip(1)
    ordered = table.sort_values("urgency", ascending=False, kind="stable")
    cards = ordered.groupby(["group", "kind", "needs_review"], sort=False)
    return 1 + cards.ngroup().sort_index().to_numpy()


def warnings(queue: pd.DataFrame, detector: Matcher) -> list[str]:
    """What a reader must know before relying on any of the scores."""
    if not isinstance(detector, Detector):
        return ["There is no model yet, so the posts are ranked by fact-checks and rulings alone."]
    found = []
    if detector.info.demo:
        found.append("This model was trained on demo data, so its scores mean nothing.")
    if obstacle := detector.reviewer.info.obstacle:
        found.append(decides_nothing(obstacle))
    unlike = queue["reason"].str.contains(f"{STRANGE}|{FOREIGN}").sum()
    if unlike > queue["probability"].count() / 2 and len(queue) > 1:
        found.append(
            f"Most of these posts ({unlike:,}) are unlike those that the model learnt from, so "
            "their probabilities say little. Rule on them, and train again."
        )
    return found
