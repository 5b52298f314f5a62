"""A trained model as its users meet it: raw posts in, answers out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmic.features.featurizer import Featurizer
from mmic.features.hub import prefer_copies_in
from mmic.features.precision import for_scoring
from mmic.inference.evidence import in_lines
from mmic.inference.matcher import Matcher
from mmic.media.passages import passages
from mmic.models.base import id_hashes
from mmic.models.info import ModelInfo
from mmic.models.registry import family, title
from mmic.models.review import Reviewer
from mmic.models.saving import CONTENTS, content_hashes, load_model, read_tensors, read_trained_on
from mmic.project import Project
from mmic.settings import Filter, Scan
from mmic.sources.objects import read_objects

DEMO = "the model was trained on demo data"
UNHEARD = "it has speech, which this kind of model does not use"


class Detector(Matcher):
    def __init__(self, folder: Path, project: Project | None = None) -> None:
        self.info, self.project = ModelInfo.read(folder), project
        prefer_copies_in(folder)
        self.model, self.reviewer = load_model(folder), Reviewer.load(folder)
        self._trained_on = read_trained_on(folder)
        has_contents = (folder / CONTENTS).exists()  # format 1 has not
        self._contents = read_tensors(folder / CONTENTS)["posts"] if has_contents else None
        # Posts are read as they were in its training, whatever the project's settings are now.
        info, self.title = self.info, title(self.info.model)
        self.filter, self.scan = Filter(**info.settings["filter"]), Scan(**info.settings["scan"])
        self.placeholders, self.learnt_screenshots = info.placeholders, info.for_local
        self.precision = for_scoring(info.precision)
        self.caution = DEMO * info.demo

    def predict(self, posts: Any) -> pd.DataFrame:
        """Score a DataFrame or a list of posts: each a text, or a dict of `id`, `text`, `images`.

        Images are paths, bytes or Pillow images. The answers are in the order of the posts.
        """
        answers = self.score(read_objects(posts))
        return answers.set_axis(posts.index) if isinstance(posts, pd.DataFrame) else answers

    def score(self, posts: pd.DataFrame) -> pd.DataFrame:
        decoded = self.decode(posts)
        answers = self.decide(decoded, self.assess(decoded), self.match(decoded))
        return answers.assign(evidence=in_lines(answers["evidence"]))

    def has_learnt(self, posts: pd.DataFrame) -> pd.Series:
        return pd.Series(np.isin(id_hashes(posts), self._trained_on), posts.index)

    def knows(self, posts: pd.DataFrame) -> np.ndarray:
        """Whether each is a training post, in a table that names no source. Ids may clash."""
        if self._contents is not None:
            return np.isin(content_hashes(posts), self._contents)
        return np.any([self.has_learnt(posts.assign(source=name)) for name in self.info.data], 0)

    def probabilities(self, posts: pd.DataFrame, featurizer: Featurizer) -> np.ndarray:
        """Of misinformation, calibrated."""
        return self.reviewer.calibrated(self.model.probabilities(posts, featurizer))[:, 1]

    def _scores(self, posts: pd.DataFrame, featurizer: Featurizer) -> pd.DataFrame:
        scores = self.reviewer.assess(self.model, posts, featurizer)
        if not family(self.info.model).reads_screenshots:
            spoken = posts["speech_text"] != ""
            scores.loc[spoken, "doubts"] = (f"{UNHEARD}; " + scores["doubts"]).str.strip("; ")
        # Among much else, as in a long chat or a document, one claim hardly moves the score.
        for place, said in posts["image_text"].items():
            if len(parts := passages(said)) > 1:
                alone = posts.loc[[place] * len(parts)].assign(text=parts, image_text="")
                chances = self.probabilities(alone.reset_index(drop=True), featurizer)
                if chances.max() > scores["probability"][place]:
                    doubt = (
                        f'it is scored by one passage of many: "{parts[chances.argmax()][:150]}"'
                    )
                    doubts = "; ".join(filter(None, [doubt, scores["doubts"][place]]))
                    scores.loc[place, ["probability", "doubts"]] = chances.max(), doubts
        return scores
