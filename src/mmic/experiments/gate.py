"""Whether a new model may take the champion's place. Test posts have no say."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import betabinom

from mmic.evaluation.metrics import mean_interval
from mmic.experiments.history import Action, Decision, SuspectBatch
from mmic.features.featurizer import Featurizer
from mmic.inference.detector import Detector
from mmic.models.base import target_posts
from mmic.models.calibration import logs
from mmic.models.info import ModelInfo

SIGNIFICANCE = 0.001  # the chance of so many disagreements in a sound batch
FAR_BEYOND = 0.2  # above the champion's error rate; new topics alone cost less than this
MARGIN = 0.01  # of log loss: cross-validation's own choices move it by as much
FEWEST_GROUPS = 20  # to compare two models on


def judge(
    challenger: Detector,
    champion: Path,
    posts: pd.DataFrame,
    featurizer: Featurizer,
    released: Collection[str] = (),
) -> Decision:
    """`released` are the exports whose verdicts a person has vouched for.

    A challenger that cannot be compared with the champion is held.
    """
    posts = posts[posts["split"] != "test"]
    new = _held_out_losses(challenger, posts, featurizer)
    try:
        if ModelInfo.read(champion).demo:
            return Decision(action="promoted", reason="it replaces a demo model")
        if challenger.info.demo:
            return Decision(action="rejected", reason="a demo model never replaces a real one")
        holder = Detector(champion)
        batches = suspect_batches(holder, posts, featurizer, released)
        old = _held_out_losses(holder, posts, featurizer)
    except Exception as error:  # a lost network, a damaged file and a full GPU all differ
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        return Decision(
            action="held", reason=f"the champion could not be run ({cause})", uncompared="error"
        )
    if batches:
        return Decision(action="held", reason="; ".join(map(_describe, batches)), batches=batches)
    return _compare(pd.DataFrame({"new": new, "old": old, "group": posts["group"]}).dropna())


def suspect_batches(
    champion: Detector, posts: pd.DataFrame, featurizer: Featurizer, released: Collection[str]
) -> list[SuspectBatch]:
    """The new batches whose verdicts disagree with the champion far more than it is known to err.

    It can speak only of sources that it was trained on and measured on, and of subjects it knows.
    """
    measured = champion.info.validation.sources
    known = [source for source in champion.info.data if source in measured]
    new = posts["source"].isin(known) & ~posts["export"].isin([*champion.info.exports, *released])
    suspects = []
    for _, rows in posts[new].groupby("latest_batch"):
        rows = rows.drop_duplicates("group")  # copies err together
        doubts = champion.reviewer.out_of_distribution(rows, featurizer)
        if (rows := rows[~np.any([np.zeros(len(rows), bool), *doubts.values()], axis=0)]).empty:
            continue
        first, probability = rows.iloc[0], champion.probabilities(rows, featurizer)
        disagree = int(((probability > 0.5) != rows["label"].to_numpy(bool)).sum())
        usual = measured[first["source"]]
        error, sample = 1 - usual["accuracy"], usual["posts"]
        # The error rate was itself measured on few posts, which the beta allows for.
        luck = betabinom.sf(disagree - 1, len(rows), error * sample + 1, (1 - error) * sample + 1)
        if luck < SIGNIFICANCE and disagree / len(rows) > error + FAR_BEYOND:
            found = {"posts": len(rows), "disagree": disagree, "usual_error": round(error, 4)}
            found |= {"batch": int(first["latest_batch"]), **first[["source", "export"]]}
            suspects.append(SuspectBatch.model_validate(found))
    return suspects


def _describe(batch: SuspectBatch) -> str:
    return (
        f"in batch {batch.batch} of {batch.source}, {batch.disagree} of {batch.posts} verdicts "
        f"disagree with the champion, which is usually wrong on {batch.usual_error:.0%}"
    )


def _compare(losses: pd.DataFrame) -> Decision:
    """The burden of proof is on the champion: luck must not keep it."""
    if losses["group"].nunique() < FEWEST_GROUPS:
        reason = f"fewer than {FEWEST_GROUPS} groups of posts are held out from both models"
        return Decision(action="held", reason=reason, uncompared="too few posts")
    new, old = losses["new"], losses["old"]
    low, high = mean_interval((new - old).to_numpy(), losses["group"])
    figures = {"challenger": new.mean(), "champion": old.mean(), "low": low, "high": high}
    reason = (
        f"its log loss on {len(losses):,} held-out posts is {new.mean():.3f} and the champion's "
        f"{old.mean():.3f} (95% interval of the difference: {low:+.3f} to {high:+.3f})"
    )
    action: Action = "rejected" if low > MARGIN else "promoted"
    rounded = {name: round(float(value), 4) for name, value in figures.items()}
    return Decision(action=action, reason=reason, posts=len(losses), log_loss=rounded)


def _held_out_losses(model: Detector, posts: pd.DataFrame, featurizer: Featurizer) -> pd.Series:
    """On posts that it has learnt, a model is judged by its answers while they were held out."""
    targets = target_posts(posts)
    answers = model.reviewer.held_out(targets)
    fresh = targets.drop(answers.index)
    fresh = fresh[~fresh["group"].isin(posts["group"][model.has_learnt(posts)])]
    if len(fresh):
        answers = pd.concat(
            [answers, fresh.assign(probability=model.probabilities(fresh, featurizer))]
        )
    chance = answers["probability"]
    return pd.Series(-logs(np.where(answers["label"] == 1, chance, 1 - chance)), answers.index)
