"""The study's grid: which posts each fit is trained on, and which it is scored on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mmic.dataset.split import redraw
from mmic.errors import MmicError
from mmic.models.base import posts_for
from mmic.settings import Phase, Split, Study
from mmic.sources.posts import LABEL_COLUMNS

CELL = ["task", "setting", "local_posts", "phase", "model"]  # its repeats are averaged


@dataclass(frozen=True)
class Trial:
    """One row of the study."""

    task: str
    setting: str
    phase: Phase
    model: str
    repeat: int
    classes: int
    posts: pd.DataFrame
    test: pd.DataFrame
    local_posts: int = 0  # the budget of labels, on the labelling curve

    @property
    def truth(self) -> np.ndarray:
        return np.asarray(self.test[LABEL_COLUMNS[self.classes]], int)

    def labels(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in [*CELL, "repeat", "classes"]}


def trials(posts: pd.DataFrame, study: Study, split: Split) -> Iterator[Trial]:
    """Every trial that these posts allow."""
    posts = _sample_non_local(posts, study, split.seed)
    for phase, repeat in product(study.phases, range(study.repeats)):
        # "CV" draws a new split each time; "test" keeps the project's own.
        draw = (
            split.model_copy(update={"seed": split.seed + 1 + repeat}) if phase == "cv" else split
        )
        drawn = redraw(posts, draw) if phase == "cv" else posts
        for classes in study.classes:
            rows = drawn[~drawn["local"] & drawn[LABEL_COLUMNS[classes]].notna()]
            rest, test = rows[rows["split"] != "test"], rows[rows["split"] == "test"]
            for model in study.models if len(test) else []:
                yield Trial("1", f"{classes}-way", phase, model, repeat, classes, rest, test)

        drawn = _for_task_2(drawn, study, draw)
        if (test := drawn[drawn["local"] & (drawn["split"] == "test")]).empty:
            continue
        for setting in study.settings:
            if (rows := posts_for(setting, drawn)) is None:
                continue
            for model in study.models:
                yield Trial("2", setting, phase, model, repeat, 2, rows, test)
            if phase == "cv" and setting != "non-local":
                for budget in study.curve.local_posts:
                    if (few := _within_budget(rows, budget, draw.seed)) is not None:
                        model = study.curve.model
                        yield Trial("curve", setting, phase, model, repeat, 2, few, test, budget)


def _sample_non_local(posts: pd.DataFrame, study: Study, seed: int) -> pd.DataFrame:
    """Keep a stated number of non-local posts of each class, or all if there are fewer."""
    for label, count in enumerate(study.non_local_sample or ()):
        rows = posts[~posts["local"] & (posts["label"] == label)]
        posts = posts.drop(rows.sample(max(len(rows) - count, 0), random_state=seed).index)
    return posts.reset_index(drop=True)


def _for_task_2(posts: pd.DataFrame, study: Study, draw: Split) -> pd.DataFrame:
    if study.local_test_posts and (available := posts["local"].sum()):
        if study.local_test_posts >= available:
            raise MmicError(
                f"params.yaml, study.local_test_posts: there are only {available} local posts.\n"
                "Lower it, or set it to null."
            )
        posts = redraw(posts, draw.model_copy(update={"test": study.local_test_posts / available}))
    if study.all_non_local:
        held_out = posts["split"] == "test"
        spare = held_out & ~posts["group"].isin(posts.loc[held_out & posts["local"], "group"])
        posts = posts.assign(split=posts["split"].mask(spare, "train"))
    return posts


def _within_budget(posts: pd.DataFrame, budget: int, seed: int) -> pd.DataFrame | None:
    """Whole local groups, up to a number of posts. Validation posts need labels, so they count."""
    sizes = posts[posts["local"]].groupby("group").size().sample(frac=1, random_state=seed)
    if sizes.sum() < budget:
        return None
    sizes = sizes[sizes <= budget]
    return posts[~posts["local"] | posts["group"].isin(sizes.index[sizes.cumsum() <= budget])]
