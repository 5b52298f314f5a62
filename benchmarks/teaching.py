"""How many rulings the desk's teaching order saves against a random one.

Run it in a project after `dvc repro features`. From 20 random rulings, a simulated desk rules on
ten complaints and trains again. Each of five grouped splits is run with both orders.
"""

import numpy as np
import pandas as pd

from mmic.dataset.split import redraw
from mmic.evaluation.scores import measure_posts, scored
from mmic.experiments.training import open_features, project_job
from mmic.project import Project
from mmic.sources.posts import read_posts

FIRST, STEP, LAST = 20, 10, 300
GOALS = [0.85, 0.88, 0.9, 0.91]


def curve(project: Project, posts: pd.DataFrame, order: str) -> dict[int, float]:
    featurizer, scores = open_features(project)[1], {}
    test, pool = posts[posts["split"] == "test"], posts[posts["split"] != "test"]
    pool = pool.sample(frac=1, random_state=0).assign(split="train")
    for count in range(FIRST, LAST + 1, STEP):
        ruled, waiting = pool[:count], pool[count:]
        model = project_job(project, "mmic+", ruled, fine_tune=False).fit(featurizer)[0]
        scores[count] = measure_posts(scored(model, test, featurizer))["f1_macro"]
        if order == "teaching":
            sureness = abs(model.probabilities(waiting, featurizer)[:, 1] - 0.5)
            pool = pd.concat([ruled, waiting.iloc[np.argsort(sureness)]])
    return scores


def main() -> None:
    project = Project.find()
    posts, split = read_posts(project.posts).query("local"), project.settings.split
    draws = [redraw(posts.reset_index(), split.model_copy(update={"seed": n})) for n in range(1, 6)]
    means = pd.DataFrame(
        {
            order: pd.DataFrame(curve(project, drawn, order) for drawn in draws).mean()
            for order in ("random", "teaching")
        }
    )
    print(means.loc[[50, 100, 150, 200, 300]].round(3))
    for goal in GOALS:
        print(goal, {order: means.index[own >= goal].min() for order, own in means.items()})


if __name__ == "__main__":
    main()
