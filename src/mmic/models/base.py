"""What a model family is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from mmic.features.featurizer import Featurizer
from mmic.files import delete, digest, digest_json
from mmic.media.text import clean_text
from mmic.models.registry import family
from mmic.settings import Encoding, Features, Section, TrainingSet, validated
from mmic.sources.posts import LABEL_COLUMNS

Curve = list[dict[str, float]]  # one entry an epoch
Tensors = dict[str, np.ndarray]


class Model(Protocol):
    @property
    def encoders(self) -> list[Encoding]:
        """Those whose vectors say what kind of post the model knows."""

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        """A row for each post and a column for each class."""

    def state(self) -> tuple[dict[str, Any], Tensors]:
        """All that is needed to restore the model: JSON, and arrays."""


class Family(ABC):
    """A kind of model. Training, the study, the gate and `predict` know nothing else about it."""

    title: str
    reported = ""  # by the paper that it comes from, on that paper's own data
    Settings: type[Section] = Section  # its keys under `models` in params.yaml
    can_be_champion = True
    can_fine_tune = False
    reads_screenshots = False  # it uses `image_text` and `photos`, rather than `images`
    is_random = False  # another seed gives another model
    stops_early = False  # on the validation posts, which it therefore never learns

    def settings(self, models: dict[str, Any]) -> Any:
        own = {key: value for key, value in models.items() if key in self.Settings.model_fields}
        return validated(self.Settings, own, "params.yaml, models.")

    def encodings(self, features: Features) -> list[Encoding]:
        """What the `features` stage must compute for it."""
        return []

    def inputs(self, features: Features, posts: pd.DataFrame) -> dict[Encoding, pd.DataFrame]:
        """The posts to compute each of those for. Any other is encoded when it is asked for."""
        return dict.fromkeys(self.encodings(features), posts)

    def variants(self, features: Features) -> dict[str, Features]:
        """Other encoders for the study to try it with, by name."""
        return {}

    def obstacle(self, job: "Job") -> str | None:
        """Why it cannot be trained on these posts, if it cannot."""
        return (
            None if any(map(clean_text, job.part("train")["text"])) else "no training post has text"
        )

    @abstractmethod
    def fit(self, job: "Job", featurizer: Featurizer) -> tuple[Model, Curve]: ...

    @abstractmethod
    def restore(self, design: dict[str, Any], tensors: Tensors) -> Model:
        """From what the model's `state` gave."""


@dataclass(frozen=True)
class Job:
    """One model to train. Its posts are training and validation rows: it never sees a test row."""

    model: str
    posts: pd.DataFrame
    encoders: Features  # pinned
    models: dict[str, Any]  # that section of params.yaml
    classes: int = 2
    seed: int = 0
    fine_tune: bool = False
    work: Path | None = None  # for checkpoints

    @property
    def family(self) -> Family:
        return family(self.model)

    @property
    def settings(self) -> Any:
        return self.family.settings(self.models)

    def fit(self, featurizer: Featurizer) -> tuple[Model, Curve]:
        return self.family.fit(self, featurizer)

    def part(self, split: str) -> pd.DataFrame:
        return self.posts[self.posts["split"] == split]

    @property
    def validation(self) -> pd.DataFrame:
        """The posts that stop training: in a mix, non-local ones would outvote the rest."""
        return target_posts(self.part("validation"))

    def labels(self, posts: pd.DataFrame) -> np.ndarray:
        return posts[LABEL_COLUMNS[self.classes]].to_numpy(np.int64, copy=True)

    @property
    def tunes_encoders(self) -> bool:
        return self.fine_tune and self.family.can_fine_tune

    @property
    def has_pictures(self) -> bool:
        return any(map(len, self.part("train")["images"]))

    def obstacle(self) -> str | None:
        if self.part("train")[LABEL_COLUMNS[self.classes]].nunique() < 2:
            return "its training posts do not cover two classes"
        return self.family.obstacle(self)

    def clean_up(self) -> None:
        """Delete what it left in `work`, once the model has been put to use."""
        if self.work:
            delete(self.work / self.key())

    def key(self) -> str:
        """Equal for jobs that give the same model."""
        columns = ["source", "id", "text", "image_text", "group", "split", "local"]
        rows = self.posts[[*columns, LABEL_COLUMNS[self.classes]]]
        content = rows.assign(images=self.posts["images"].map(",".join))
        return digest_json(
            [
                digest(pd.util.hash_pandas_object(content, False).to_numpy().tobytes()),
                [self.model, self.classes, self.tunes_encoders, self.seed * self.family.is_random],
                [spec.model_dump() for spec in self.family.encodings(self.encoders)],
                [self.encoders.precision, self.settings.model_dump()],
            ]
        )


def posts_for(setting: TrainingSet, posts: pd.DataFrame) -> pd.DataFrame | None:
    """The training and validation posts of one of the paper's three settings, if it can be had."""
    wanted = {"non-local": {False}, "mixed": {False, True}, "local": {True}}[setting]
    chosen = posts[posts["local"].isin(wanted) & (posts["split"] != "test")]
    return chosen if set(chosen["local"]) == wanted else None


def target_posts(posts: pd.DataFrame) -> pd.DataFrame:
    """The posts that a model is meant for: the local ones, or all if none is local."""
    return posts[posts["local"]] if posts["local"].any() else posts


def prefixed(name: str, tensors: Tensors) -> Tensors:
    return {f"{name}/{key}": array for key, array in tensors.items()}


def under(name: str, tensors: Tensors) -> Tensors:
    pieces = ((*key.partition("/"), array) for key, array in tensors.items())
    return {key: array for start, _, key, array in pieces if start == name}


def short_hashes(texts: Iterable[str]) -> np.ndarray:
    """What a saved model keeps in the place of ids and words."""
    return np.array([int(digest(text)[:16], 16) for text in texts], np.uint64)


def id_hashes(posts: pd.DataFrame) -> np.ndarray:
    return short_hashes(posts["source"] + "/" + posts["id"])


def typical(vectors: np.ndarray, posts: pd.DataFrame) -> np.ndarray:
    """The rows that set a feature's scale: the local posts', if several of them have it."""
    local = posts["local"].to_numpy() & ~np.isnan(vectors[:, 0])
    return vectors[local] if local.sum() > 1 else vectors
