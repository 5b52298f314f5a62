"""What MMiC+ gains on Fakeddit's posts with pictures from titles that have none.

Run it in a project that has both, after `dvc repro features`. The splits are the study's five.
"""

import sys

import pandas as pd

from mmic.dataset.split import redraw
from mmic.evaluation.scores import measure_posts, scored
from mmic.experiments.training import open_features, project_job
from mmic.media.text import clean_text
from mmic.project import Project
from mmic.sources.posts import read_posts


def main(scored_split: str = "test") -> None:
    project, rows = Project.find(), []
    posts, featurizer = read_posts(project.posts), open_features(project)[1]
    pictured = posts.groupby("source")["images"].transform(lambda own: own.map(len).any())
    words = posts["text"].map(clean_text)
    for repeat in range(5):
        drawn = redraw(posts, project.settings.split.model_copy(update={"seed": 1 + repeat}))
        test = drawn[pictured & (drawn["split"] == scored_split)]
        # Groups keep near copies together, but not titles that are too short to be a message.
        is_copy = posts["id"].isin(test["id"]) | words.isin(words[test.index])
        for name, own in {"alone": pictured, "with titles": pictured | ~is_copy}.items():
            job = project_job(project, "mmic+", drawn[own], fine_tune=False)
            scores = measure_posts(scored(job.fit(featurizer)[0], test, featurizer))
            rows.append({"posts": name, "learnt": len(job.part("train")), **scores})
            print(rows[-1], flush=True)
    print(pd.DataFrame(rows).groupby("posts")[["learnt", "f1_macro", "auroc"]].mean().round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
