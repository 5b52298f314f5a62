"""Training a run's models, and choosing the candidate for champion."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mmic.dataset.stored import stored_pictures
from mmic.evaluation.metrics import merit
from mmic.evaluation.scores import validation_scores
from mmic.features.featurizer import Featurizer
from mmic.features.hub import pin
from mmic.files import digest, read_json
from mmic.models.base import Job, Model
from mmic.models.calibration import groups_needed
from mmic.models.info import ModelInfo, SourceInfo
from mmic.models.languages import standing
from mmic.models.registry import family
from mmic.models.review import TOO_FEW, decides_nothing, fit_reviewer
from mmic.models.saving import load_model, save_model
from mmic.project import Project
from mmic.settings import Features, Settings


def open_features(project: Project, writable: bool = False) -> tuple[Features, Featurizer]:
    """The pinned encoders, and the store that holds their vectors."""
    encoders = Features(**read_json(project.features / "encoders.json"))
    assert encoders.precision != "auto"
    cache = project.features if writable else None
    base = None if writable else project.features
    read = stored_pictures(project)
    return encoders, Featurizer(read, encoders.precision, cache, project.caches, base)


def open_study_features(project: Project) -> Featurizer:
    """What only the study needs is kept apart, so that no champion waits for it."""
    precision, read = open_features(project)[1].precision, stored_pictures(project)
    return Featurizer(read, precision, project.study_features, project.caches, project.features)


def project_job(project: Project, model: str, posts: pd.DataFrame, fine_tune: bool) -> Job:
    job = Job(model, posts, open_features(project)[0], project.settings.models)
    return replace(job, seed=project.settings.train.seed, fine_tune=fine_tune, work=project.work)


def forecast(jobs: Iterable[Job], featurizer: Featurizer) -> list[str]:
    """A word on how long the jobs will take, if any of them is slow."""
    if not (slow := [job for job in jobs if job.tunes_encoders]):
        return []
    from mmic.models import finetune

    return [finetune.forecast(slow, featurizer)]


def train_and_save(
    folder: Path,
    job: Job,
    posts: pd.DataFrame,
    featurizer: Featurizer,
    settings: Settings,
    placeholders: Sequence[str] = (),
    demo: bool = False,
) -> None:
    """`posts` are all of the project's."""
    (model, curve), local = job.fit(featurizer), job.posts["local"]
    info = ModelInfo(
        model=job.model,
        setting="local" if local.all() else "mixed" if local.any() else "non-local",
        demo=demo,
        placeholders=list(placeholders),
        for_local=bool(posts["local"].any()),
        fine_tuned=job.tunes_encoders,
        precision=featurizer.precision,
        settings=settings.model_dump(include={"filter", "split", "train"})
        | {"scan": settings.scan.model_dump() | {"speech": pin(settings.scan.speech)}}
        | {"features": job.encoders.model_dump(), "models": job.settings.model_dump()},
        encoders=_encoders(model),
        data=_sources(job),
        exports=sorted(set(posts.loc[posts["split"] != "test", "export"])),
        curve=curve,
        validation=validation_scores(model, posts[posts["split"] == "validation"], featurizer),
    )
    save_model(folder, model, job.part("train"), info)


def choose_candidate(models: dict[str, ModelInfo]) -> str | None:
    """The best on the validation posts, counting only local ones if there are any."""
    names = [name for name, info in models.items() if family(info.model).can_be_champion]
    names.sort(key=lambda name: models[name].setting != "local")  # wins a tie
    return max(names, key=lambda name: merit(models[name].validation.target), default=None)


def prepare_to_serve(
    folder: Path, job: Job, posts: pd.DataFrame, featurizer: Featurizer, settings: Settings
) -> str:
    """The candidate learns the validation posts too if it can, and learns when to ask a person.

    Its scores on those posts stay as they were before. Gives a word on how much it decides.
    """
    model, info = load_model(folder), ModelInfo.read(folder)
    if not job.family.stops_early:
        job = replace(job, posts=job.posts.assign(split="train"))
        model = job.fit(featurizer)[0]
    reviewer = fit_reviewer(model, job, posts, featurizer, settings.train.review)
    info.review = reviewer.info
    info.encoders, info.data = _encoders(model, reviewer.info.encoder), _sources(job)
    save_model(folder, model, job.part("train"), info)
    reviewer.save(folder)
    if not (obstacle := reviewer.info.obstacle):
        share = reviewer.held_out(posts)["reviewed"].mean()
        return " ".join(
            [f"It sent {share:.0%} of held-out posts to review.", *standing(info.review)]
        )
    needed = groups_needed(settings.train.review)
    cure = f" It needs {needed} held-out groups of each verdict on its subject."
    return decides_nothing(obstacle) + cure * (obstacle == TOO_FEW)


def _encoders(model: Model, other: str | None = None) -> list[str]:
    return list(dict.fromkeys(filter(None, [*(spec.encoder for spec in model.encoders), other])))


def _sources(job: Job) -> dict[str, SourceInfo]:
    def describe(posts: pd.DataFrame) -> SourceInfo:
        content = posts[["id", "text", "label"]].assign(images=posts["images"].map(",".join))
        return SourceInfo(
            local=bool(posts["local"].iloc[0]),
            posts=len(posts),
            misinformation=int(posts["label"].sum()),
            hash=digest(content.to_csv(index=False)),
        )

    return {str(name): describe(posts) for name, posts in job.part("train").groupby("source")}
