"""Knowing when to ask a person. It is learnt for whichever model is the candidate."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from mmic.features.featurizer import Featurizer
from mmic.media.language import language_or_english
from mmic.media.messages import messages, substance
from mmic.media.text import clean_text
from mmic.models import calibration, languages, outliers
from mmic.models.base import Job, Model, Tensors, id_hashes, target_posts
from mmic.models.info import ModelInfo, ReviewInfo
from mmic.models.neighbours import FOREIGN, NEAREST, Neighbours, fit_neighbours
from mmic.models.saving import read_tensors, write_tensors
from mmic.settings import ImageEncoding, MessageEncoding, Review

FILE = "review.safetensors"

# Why a model decides nothing.
NO_LOCAL_POSTS = "the model has not been checked on local posts"
NO_SKILL = "the model has not beaten chance on held-out local posts"
TOO_FEW = "the model has too few ruled posts to know when it is sure"

UNSURE = "the model is unsure"
ODD_PICTURE = "its picture is unlike those that the model learnt from"
NOTHING_TO_READ = "there is nothing to read"

Doubts = dict[str, np.ndarray]  # each reason, and the posts to which it applies
FOLDS = 5
ENOUGH_ANSWERS = 10_000  # after so many, further folds would add only time


@dataclass(frozen=True)
class Reviewer:
    learnt: Tensors
    info: ReviewInfo

    def assess(self, model: Model, posts: pd.DataFrame, featurizer: Featurizer) -> pd.DataFrame:
        """Each post's calibrated `probability`, and its `doubts`."""
        probabilities = self.calibrated(model.probabilities(posts, featurizer))
        texts = messages(posts)
        doubts = {NOTHING_TO_READ: _wordless(texts)}
        if self.info.obstacle:
            doubts[self.info.obstacle] = np.ones(len(posts), bool)
        else:
            spoken = np.array(list(map(language_or_english, texts)))
            thresholds = self._part("thresholds")
            for language in sorted(set(spoken.tolist()) - set(thresholds)):
                doubts[languages.doubt(language, self.info)] = spoken == language
            doubts |= self.out_of_distribution(posts, featurizer)
            del doubts[FOREIGN]  # a language without thresholds has been named already
            doubts |= self._neighbours.copy_doubts(texts, probabilities[:, 1] > 0.5)
            doubts[ODD_PICTURE] = np.zeros(len(posts), bool)
            for name, vectors in _pictures(model, posts, featurizer).items():
                if region := self._part(name):
                    doubts[ODD_PICTURE] |= outliers.is_outlier(vectors, region)
            doubts[UNSURE] = _are_unsure(probabilities, spoken, thresholds)
        reasons = ["; ".join(d for d in doubts if doubts[d][n]) for n in range(len(posts))]
        return posts.assign(probability=probabilities[:, 1], doubts=reasons)

    def out_of_distribution(self, posts: pd.DataFrame, featurizer: Featurizer) -> Doubts:
        """Where held-out posts on the same subject cannot vouch for the model."""
        if not self.info.encoder:
            return {}
        texts = messages(posts)
        subjects = featurizer.texts(MessageEncoding(encoder=self.info.encoder), texts)
        return self._neighbours.doubts(texts, subjects)

    def calibrated(self, probabilities: np.ndarray) -> np.ndarray:
        temperature = self.learnt["temperature"].item() if self.learnt else 1
        return calibration.calibrate(probabilities, temperature)

    def held_out(self, posts: pd.DataFrame) -> pd.DataFrame:
        """The posts that were answered while held out, with `probability` and `reviewed`."""
        record = pd.DataFrame(self._part("held_out"), columns=["id", "probability", "reviewed"])
        rows = pd.Index(record.pop("id")).get_indexer(id_hashes(posts))
        found = record.iloc[rows[rows >= 0]].astype({"probability": float, "reviewed": bool})
        return posts[rows >= 0].assign(**found.set_axis(posts.index[rows >= 0]))

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._part("neighbours"))

    def _part(self, name: str) -> Tensors:
        pieces = ((*key.partition("."), array) for key, array in self.learnt.items())
        return {key: array for part, _, key, array in pieces if part == name}

    def save(self, folder: Path) -> None:
        write_tensors(folder / FILE, self.learnt)

    @classmethod
    def load(cls, folder: Path) -> "Reviewer":
        """A model in format 1 keeps its calibration, but its checks let new subjects through."""
        learnt = read_tensors(folder / FILE) if (folder / FILE).exists() else {}
        return cls(learnt, ModelInfo.read(folder).review)


def decides_nothing(obstacle: str) -> str:
    return f"{obstacle[0].upper()}{obstacle[1:]}. So it decides nothing: every post goes to review."


def fit_reviewer(
    model: Model, job: Job, posts: pd.DataFrame, featurizer: Featurizer, settings: Review
) -> Reviewer:
    """`posts` are all of the project's."""
    answers = held_out_answers(model, job, posts, featurizer)
    labels, groups = answers["label"].to_numpy(int), answers["group"].to_numpy()
    raw = np.column_stack([1 - answers["probability"], answers["probability"]])
    once = ~answers["group"].duplicated().to_numpy()  # copies err together
    enough = np.bincount(labels[once], minlength=2).min() >= calibration.FEWEST_POSTS
    temperature = (
        calibration.fit_temperature(calibration.logs(raw[once]), labels[once]) if enough else 1
    )
    probabilities = calibration.calibrate(raw, temperature)

    share = float((posts["split"] != "test").mean())
    needed = languages.rulings_needed(answers["label"][:0], settings, share)
    info, reviewed = ReviewInfo(obstacle=TOO_FEW, rulings_needed=needed), np.ones(len(labels), bool)
    parts: dict[str, Tensors] = {}
    if not posts["local"].any():
        info.obstacle = NO_LOCAL_POSTS
    elif enough and once.sum() > NEAREST:
        texts, info.encoder = messages(answers), job.encoders.subject
        subjects = featurizer.texts(MessageEncoding(encoder=info.encoder), texts)
        neighbours, doubts = fit_neighbours(answers, texts, subjects, settings.out_of_distribution)
        passed = ~np.any([_wordless(texts), *doubts.values()], axis=0)
        spoken = np.array(list(map(language_or_english, texts)))
        record = answers.assign(probability=probabilities[:, 1], language=spoken, passed=passed)
        thresholds, info.languages = languages.fit_languages(record, settings, share)
        parts = {"neighbours": neighbours.learnt, "thresholds": thresholds} | {
            name: outliers.learn_region(vectors, groups, settings.false_alarms)
            for name, vectors in _pictures(model, answers, featurizer).items()
        }
        if thresholds:
            info.obstacle = None
            unsure = _are_unsure(probabilities, spoken, thresholds)
            reviewed = ~passed | ~np.isin(spoken, list(thresholds)) | unsure
        elif not calibration.beats_chance(raw[once, 1], labels[once]):
            info.obstacle = NO_SKILL
    parts["held_out"] = {
        "id": id_hashes(answers),
        "probability": probabilities[:, 1],
        "reviewed": reviewed,
    }
    arrays = {f"{name}.{key}": array for name, part in parts.items() for key, array in part.items()}
    return Reviewer(arrays | {"temperature": np.array([temperature])}, info)


def _are_unsure(probabilities: np.ndarray, spoken: np.ndarray, thresholds: Tensors) -> np.ndarray:
    limits = [thresholds.get(language, [np.nan, np.nan]) for language in spoken.tolist()]
    return calibration.is_unsure(probabilities, np.array(limits))


def _wordless(texts: list[str]) -> np.ndarray:
    return np.array([not substance(clean_text(text)) for text in texts], bool)


def _pictures(model: Model, posts: pd.DataFrame, featurizer: Featurizer) -> dict[str, np.ndarray]:
    specs = (spec for spec in model.encoders if isinstance(spec, ImageEncoding))
    return {f"pictures{n}": featurizer.vectors(spec, posts) for n, spec in enumerate(specs)}


def held_out_answers(
    model: Model, job: Job, posts: pd.DataFrame, featurizer: Featurizer
) -> pd.DataFrame:
    """The posts that the model is meant for, with a `probability`. None is a test post.

    One that the model has learnt is answered by a model trained without its group.
    """

    def answers(by: Model, posts: pd.DataFrame) -> pd.DataFrame:
        probabilities = by.probabilities(posts, featurizer)[:, 1] if len(posts) else np.empty(0)
        return posts.assign(probability=probabilities)

    targets = target_posts(posts[posts["split"] != "test"])
    is_learnt = targets["group"].isin(job.part("train")["group"])
    learnt, found = targets[is_learnt], [answers(model, targets[~is_learnt])]
    # Fine-tuning five more times would take days.
    if learnt["group"].nunique() >= FOLDS and not job.tunes_encoders:
        folds = GroupKFold(FOLDS).split(learnt, groups=learnt["group"])
        for _, fold in islice(folds, math.ceil(ENOUGH_ANSWERS * FOLDS / len(learnt))):
            left_out = learnt.iloc[fold]
            rest = replace(job, posts=job.posts[~job.posts["group"].isin(left_out["group"])])
            if not rest.obstacle():
                found.append(answers(rest.fit(featurizer)[0], left_out))
    return pd.concat(found).sort_index()
