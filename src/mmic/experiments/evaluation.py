"""Scoring a model on labelled posts, and showing where it went wrong."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mmic.dataset.stored import stored_pictures
from mmic.errors import MmicError
from mmic.evaluation.slices import CONFIDENT, slice_table, with_outcomes
from mmic.experiments.card import templates
from mmic.files import write_text
from mmic.inference.detector import Detector
from mmic.inference.page import thumbnail
from mmic.matching.groups import copy_groups
from mmic.media.images import ReadPicture
from mmic.media.messages import messages
from mmic.project import Project
from mmic.sources.posts import CLASS_NAMES, read_posts
from mmic.sources.tables.writing import write_csv

SHOWN = 20
NO_VERDICT, LEARNT = "it has no verdict", "the model was trained on it"


@dataclass(frozen=True)
class Evaluation:
    detector: Detector
    posts: pd.DataFrame  # each with its `probability` and `doubts`, or why it was `left_out`
    read: ReadPicture

    def write(self, output: Path) -> pd.DataFrame:
        """A row for each post, and beside that file the slices and a page. Gives the slices."""
        used = with_outcomes(self.posts[self.posts["left_out"] == ""])
        slices = slice_table(used)
        write_csv(self._rows(used), output)
        write_csv(slices, output.with_name(f"{output.stem}-slices.csv"))
        page = templates.get_template("evaluation.html").render(
            title=self.detector.title,
            demo=self.detector.info.demo,
            slices=slices.to_dict("records"),
            left_out=self.left_out,
            confident=CONFIDENT,
            errors=_worst(used, self.read),
            suspects=_suspects(self.detector),
        )
        write_text(output.with_suffix(".html"), page)
        return slices

    @property
    def left_out(self) -> dict[str, int]:
        reasons = self.posts["left_out"]
        return {str(reason): n for reason, n in reasons[reasons != ""].value_counts().items()}

    def _rows(self, used: pd.DataFrame) -> pd.DataFrame:
        names = dict(enumerate(CLASS_NAMES[2]))
        return self.posts[["id", "source"]].assign(
            verdict=self.posts["label"].map(names).astype("str"),
            label=(used["probability"] > 0.5).astype(int).map(names).astype("str"),
            probability=used["probability"].round(4),
            needs_review=used["doubts"] != "",
            reason=used["doubts"].astype("str"),
            **used[["wrong", "confident_error", "detected_language"]],
            left_out=self.posts["left_out"].astype("str"),
        )


def evaluate_posts(detector: Detector, rows: pd.DataFrame) -> Evaluation:
    """The model alone is judged: a ruling on the same post would give the answer away."""
    decoded = detector.decode(rows.assign(source=""))
    posts = decoded.inputs.assign(group=copy_groups(decoded.posts, decoded.pictures))
    scores = detector.assess(decoded)
    left_out = np.select(
        [posts["label"].isna(), scores["is_refused"], detector.knows(posts)],
        [NO_VERDICT, scores["doubts"], LEARNT],
        "",
    )
    posts = posts.assign(**scores[["probability", "doubts"]], left_out=left_out)
    evaluation = Evaluation(detector, posts, decoded.read)
    if (left_out != "").all():
        counts = "; ".join(f"{n:,} because {why}" for why, n in evaluation.left_out.items())
        raise MmicError(f"Every post was left out: {counts}.\nGive ruled posts that are new to it.")
    return evaluation


def _worst(answers: pd.DataFrame, read: ReadPicture) -> list[dict[str, object]]:
    wrong = answers[answers["wrong"]].sort_values("against", ascending=False, kind="stable")
    wrong = wrong.drop_duplicates("group")[:SHOWN]
    return [
        post
        | {"message": message, "verdict": CLASS_NAMES[2][post["label"]]}
        | {"thumbnails": [thumbnail(read(key)) for key in post["images"]]}
        for post, message in zip(wrong.to_dict("records"), messages(wrong), strict=True)
    ]


def _suspects(detector: Detector) -> list[dict[str, object]]:
    """The training posts that models trained without them most firmly label the other way."""
    project: Project | None = detector.project
    if not (project and project.posts.exists()):
        return []
    answers, read = detector.reviewer.held_out(read_posts(project.posts)), stored_pictures(project)
    # The pipeline lags behind a withdrawal, so some of its posts may have lost their pictures.
    answers = answers.loc[[all(key in read for key in keys) for keys in answers["images"]]]
    wrong = (answers["probability"] > 0.5) != answers["label"].astype(bool)
    return _worst(with_outcomes(answers[wrong]), read)
