"""What a coarser number format costs MMiC+, over five grouped splits of a project's posts.

Run it in a project, after `dvc repro features`. It encodes the posts in fp32 too, which is slow. A
processor without bf16 emulates it, slowly but with the same rounding.
"""

import argparse

import pandas as pd

from mmic.dataset.split import redraw
from mmic.dataset.stored import stored_pictures
from mmic.evaluation.scores import measure_posts, scored
from mmic.experiments.training import project_job
from mmic.features.featurizer import Featurizer
from mmic.models.base import posts_for
from mmic.project import Project
from mmic.sources.posts import read_posts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("precision", choices=["int8", "bf16"])
    project, rows = Project.find(), []
    read, posts = stored_pictures(project), read_posts(project.posts)
    featurizers = {
        name: Featurizer(read, name, project.work / "precision", project.caches)
        for name in ("fp32", parser.parse_args().precision)
    }
    for seed in range(1, 6):
        drawn = redraw(posts, project.settings.split.model_copy(update={"seed": seed}))
        test = drawn[(drawn["split"] == "test") & ~drawn["local"]]
        job = project_job(project, "mmic+", posts_for("non-local", drawn), fine_tune=False)
        answers = {name: scored(job.fit(own)[0], test, own) for name, own in featurizers.items()}
        exact, coarse = (each["probability"] for each in answers.values())
        moved = {"mean change": abs(exact - coarse).mean(), "largest": abs(exact - coarse).max()}
        rows.append({n: measure_posts(each)["f1_macro"] for n, each in answers.items()} | moved)
    print(pd.DataFrame(rows).agg(["mean", "max"]).round(4))


if __name__ == "__main__":
    main()
