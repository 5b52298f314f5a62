"""How much goes to review, and how much is labelled wrongly without it, over ten grouped splits.

Run it in a project with local posts, after `dvc repro features`. The posts that a split holds out
for testing are answered as `mmic predict` would answer them, with the others as the desk's rulings.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from mmic.dataset.split import redraw
from mmic.evaluation.scores import review_metrics
from mmic.experiments.training import open_features, prepare_to_serve, project_job, train_and_save
from mmic.features.featurizer import Featurizer
from mmic.inference.detector import Detector
from mmic.inference.evidence import open_index
from mmic.inference.matcher import Decoded
from mmic.inference.rulings import ruled_complaints, with_near_copies
from mmic.models.base import target_posts
from mmic.project import Project
from mmic.settings import Layout, Split
from mmic.sources.posts import MISINFORMATION, read_posts
from mmic.sources.reading import read_labelled


def served_model(
    folder: Path, posts: pd.DataFrame, project: Project, featurizer: Featurizer
) -> Detector:
    job = project_job(project, "mmic+", posts[posts["split"] != "test"], fine_tune=False)
    train_and_save(folder, job, posts, featurizer, project.settings)
    prepare_to_serve(folder, job, posts, featurizer, project.settings)
    return Detector(folder)


def rates(model: Detector, decoded: Decoded) -> dict[str, float]:
    evidence = with_near_copies(model.match(decoded), decoded.posts)
    answers = model.decide(decoded, model.assess(decoded), evidence)
    return review_metrics(
        decoded.posts.assign(
            probability=answers["label"] == MISINFORMATION,
            doubts=answers["reason"].where(answers["needs_review"], ""),
        )
    )


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spare-test", action="store_true", help="leave out the fixed test split")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument(
        "--by-meaning", action="store_true", help="also search the rulings by meaning"
    )
    parser.add_argument("--also", type=Path, help="a labelled table of texts on other subjects")
    options, project = parser.parse_args(), Project.find()
    posts, featurizer = (
        target_posts(read_posts(project.posts)),
        open_features(project, writable=False)[1],
    )
    posts = posts[(posts["split"] != "test") | (not options.spare_test)].assign(topics="")
    scanned, rows = ruled_complaints(project), []
    for seed in range(options.seeds):
        drawn = redraw(posts.reset_index(drop=True), Split(seed=seed))
        model = served_model(scratch / "model", drawn, project, featurizer)
        test = drawn[drawn["split"] == "test"].reset_index(drop=True)
        readings = {"own": Decoded(test, scanned.pictures, scanned.read, test, featurizer)}
        if options.also:
            others = model.decode(read_labelled(options.also, "table", Layout()))
            readings[options.also.name] = replace(others, featurizer=featurizer)
        model.rulings = replace(scanned, posts=drawn[drawn["split"] != "test"])
        model.index = open_index(project, model.rulings) if options.by_meaning else None
        rows += [{"posts": name, **rates(model, each)} for name, each in readings.items()]
        print(f"Seed {seed}: {model.reviewer.info.obstacle or 'it decides'}", flush=True)
    table = pd.DataFrame(rows).groupby("posts", sort=False).agg(["mean", "min", "max"])
    print(table.round(3).to_string())


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
