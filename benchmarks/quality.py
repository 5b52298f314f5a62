"""MMiC+ over five grouped splits: how well it does, and what each part earns.

Run it in a project, after `dvc repro features`. The splits are those of the study's CV phase.
"""

import argparse
from dataclasses import replace

import pandas as pd

from mmic.dataset.split import redraw
from mmic.dataset.stored import stored_pictures
from mmic.evaluation.scores import measure_posts, scored
from mmic.features.featurizer import Featurizer
from mmic.files import read_json
from mmic.media.messages import substance
from mmic.media.text import clean_text
from mmic.models.base import Job, posts_for
from mmic.project import Project
from mmic.settings import Features
from mmic.sources.posts import read_posts

SHOWN = ["f1_macro", "auroc", "calibration_error"]


def ablations(job: Job) -> dict[str, Job]:
    def with_plus(**changes: object) -> Job:
        named = job.encoders.plus.model_copy(update=changes)
        return replace(job, encoders=job.encoders.model_copy(update={"plus": named}))

    def without(*unwanted: str) -> Job:
        parts = [part for part in job.settings.plus.parts if part not in unwanted]
        return replace(job, models={"plus": job.settings.plus.model_copy(update={"parts": parts})})

    texts = job.encoders.plus.texts
    return {
        "without agreement": without("agreement"),
        "without photographs": without("agreement", "picture"),
        "without letters": without("letters"),
        "letters alone": without("agreement", "picture", "text"),
    } | {
        f"without {name.partition('@')[0]} on text": with_plus(
            texts=[t for t in texts if t != name]
        )
        for name in texts
    }


def results(job: Job, test: pd.DataFrame, featurizer: Featurizer) -> dict[str, pd.DataFrame]:
    found = {"MMiC+": (answers := scored(job.fit(featurizer)[0], test, featurizer))}
    only_shown = (test["image_text"] != "") & (test["text"].map(clean_text).map(substance) == 0)
    if only_shown.mean() > 0.1:
        found["post only in the screenshot"] = answers[only_shown]
        found["post also typed"] = answers[~only_shown]
    for name, other in ablations(job).items():
        found[name] = scored(other.fit(featurizer)[0], test, featurizer)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spare-test", action="store_true", help="leave out the fixed test split")
    project = Project.find()
    posts = read_posts(project.posts)
    if parser.parse_args().spare_test:
        posts = posts[posts["split"] != "test"].reset_index(drop=True)
    encoders = Features(**read_json(project.features / "encoders.json"))
    featurizer = Featurizer(stored_pictures(project), encoders.precision, project.features)

    rows = []
    for repeat in range(5):
        split = project.settings.split
        drawn = redraw(posts, split.model_copy(update={"seed": split.seed + 1 + repeat}))
        for setting in ("non-local", "local"):
            if (own := posts_for(setting, drawn)) is not None:
                test = drawn[(drawn["split"] == "test") & (drawn["local"] == (setting == "local"))]
                job = Job("mmic+", own, encoders, project.settings.models)
                for name, answers in results(job, test, featurizer).items():
                    rows.append({"posts": setting, "model": name, **measure_posts(answers)})
    table = pd.DataFrame(rows).groupby(["posts", "model"], sort=False)[SHOWN].mean()
    print(table.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
