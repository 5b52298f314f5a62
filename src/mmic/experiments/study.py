"""Running the study's trials. Each fit is kept, so that none is ever done twice."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmic.evaluation.metrics import measure
from mmic.experiments.grid import CELL, Trial, trials
from mmic.experiments.training import forecast, open_study_features, project_job
from mmic.features.featurizer import Featurizer
from mmic.files import digest, read_json, write_json
from mmic.models.base import Job, Model
from mmic.models.registry import family
from mmic.project import Project
from mmic.settings import Features
from mmic.sources.posts import CLASS_NAMES, read_posts

DEMO_REPEATS = 2


@dataclass(frozen=True)
class Fit:
    """A job and the trials that share its model, such as binary Task 1 and non-local Task 2."""

    job: Job
    trials: list[Trial]
    folder: Path
    timed_posts: int = 0

    @cached_property
    def file(self) -> Path:
        """Named by all that decides the answers: the job, and the posts it is asked about."""
        name = digest(self.job.key() + replace(self.job, posts=self.test).key())
        return self.folder / f"{name}-{self.timed_posts}.json"

    @cached_property
    def test(self) -> pd.DataFrame:
        return pd.concat([trial.test for trial in self.trials]).drop_duplicates(["source", "id"])


def planned_fits(project: Project, folder: Path) -> tuple[list[Fit], list[str], list[str]]:
    """The project's fits, what had to be skipped, and a word on the work that is left."""
    settings, posts = project.settings, read_posts(project.posts)
    template = project_job(project, settings.study.curve.model, posts, settings.study.fine_tune)
    study = settings.study
    if project.is_demo:  # its scores mean nothing, however often they are repeated
        study = study.model_copy(update={"repeats": min(study.repeats, DEMO_REPEATS)})
    fits, skipped = plan(trials(posts, study, settings.split), template, folder)
    if study != settings.study:
        skipped.append(f"all but {DEMO_REPEATS} repeats: this is the demo.")
    firsts = {fit.trials[0].model: place for place, fit in reversed(list(enumerate(fits)))}
    for place in firsts.values():
        fits[place] = replace(fits[place], timed_posts=settings.study.timed_posts)
    if not posts["local"].any():
        skipped.append("Task 2: there are no local posts.")
    if posts["local"].all():
        skipped.append("Task 1, and Task 2's other settings: there are no non-local posts.")
    left = [fit.job for fit in fits if not fit.file.exists()]
    lines = [
        *(f"Skipped {why}" for why in skipped),
        f"{len(left)} of {len(fits)} fits are left to do.",
    ]
    return fits, skipped, lines + forecast(left, open_study_features(project))


def plan(trials: Iterable[Trial], template: Job, folder: Path) -> tuple[list[Fit], list[str]]:
    """The fits that the trials need, and a line for each kind of trial that cannot be run."""
    shared: dict[str, tuple[Job, list[Trial]]] = {}
    skipped: dict[str, None] = {}
    for trial in _with_variants(trials, template.encoders):
        model, _, variant = trial.model.partition(" ")
        job = replace(
            template,
            model=model,
            encoders=family(model).variants(template.encoders).get(variant, template.encoders),
            posts=trial.posts,
            classes=trial.classes,
            seed=template.seed + trial.repeat,
        )
        if obstacle := job.obstacle():
            skipped[f"Task {trial.task}, {trial.setting}, {trial.model}: {obstacle}."] = None
        else:
            shared.setdefault(job.key(), (job, []))[1].append(trial)
    return [Fit(job, trials, folder) for job, trials in shared.values()], list(skipped)


def _with_variants(trials: Iterable[Trial], encoders: Features) -> Iterator[Trial]:
    for trial in trials:
        yield trial
        for name in family(trial.model).variants(encoders) if trial.task != "curve" else []:
            yield replace(trial, model=f"{trial.model} {name}")


def run_fit(planned: Fit, featurizer: Featurizer) -> None:
    model, curve = planned.job.fit(featurizer)
    probabilities = model.probabilities(planned.test, featurizer)
    result = {"curve": curve, "probabilities": probabilities.tolist()}
    if count := planned.timed_posts:
        result["timing"] = {"seconds_a_post": _pace(model, planned.test[:count], featurizer)}
    write_json(planned.file, result)
    planned.job.clean_up()


def _pace(model: Model, posts: pd.DataFrame, featurizer: Featurizer) -> float:
    """From text and files to a probability, with nothing cached. The first round loads encoders."""
    for _ in range(2):
        start = time.perf_counter()
        model.probabilities(posts, Featurizer(featurizer.read, featurizer.precision))
    return round((time.perf_counter() - start) / len(posts), 6)


def collect(fits: list[Fit], fewest: int) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """A record of each trial, and every prediction behind them."""
    records, predictions = [], []
    # A class is scored in all of a setting's repeats or in none, so that they can be averaged.
    smallest: dict[tuple[str, str], np.ndarray] = {}
    for trial in (trial for done in fits for trial in done.trials):
        sizes = np.bincount(trial.truth, minlength=trial.classes)
        cell = trial.task, trial.setting
        smallest[cell] = np.minimum(sizes, smallest.get(cell, sizes))
    for done in fits:
        result = read_json(done.file)
        answers = pd.DataFrame(result["probabilities"], done.test.index)
        for trial in done.trials:
            probabilities = answers.loc[trial.test.index].to_numpy()
            labels, scored = trial.truth, smallest[trial.task, trial.setting] >= fewest
            facts = {
                "mode": "fine-tuned" if done.job.tunes_encoders else "frozen",
                "train_non_local": int((~trial.posts["local"]).sum()),
                "train_local": int(trial.posts["local"].sum()),
                "test_posts": len(labels),
                "too_rare_to_score": ", ".join(compress(CLASS_NAMES[trial.classes], ~scored)),
            }
            records.append(
                {
                    "params": trial.labels() | facts,
                    "metrics": measure(labels, probabilities, scored) | result.get("timing", {}),
                    "curve": result["curve"],
                }
            )
            predictions.append(
                trial.test[["source", "id", "group"]].assign(
                    label=labels, predicted=probabilities.argmax(1), **trial.labels()
                )
            )
    return records, pd.concat(predictions, ignore_index=True) if predictions else pd.DataFrame()


def results_table(records: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame([record["params"] | record["metrics"] for record in records])
    first = [*CELL, "repeat", "f1_macro", "f1_weighted"]
    table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns])))
    return table.sort_values([*CELL, "repeat"], ignore_index=True)
