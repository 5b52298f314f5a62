"""The gate and the drift check on real posts. Run it in a project, after `dvc repro features`.

For each seed a champion learns from all but some of the project's posts, which then arrive as a
batch: as they are, and with their verdicts flipped.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from review import served_model

from mmic.dataset.split import redraw
from mmic.experiments.drift import alarms, measure_drift
from mmic.experiments.gate import judge
from mmic.experiments.training import open_features
from mmic.inference.detector import Detector
from mmic.models.base import target_posts
from mmic.project import Project
from mmic.settings import Split
from mmic.sources.posts import read_posts

SEEDS, BATCH, SAMPLES = 10, 30, 20


def main(scratch: Path) -> None:
    project = Project.find()
    featurizer = open_features(project, writable=False)[1]
    everything = target_posts(read_posts(project.posts)).reset_index(drop=True)

    def trained(posts: pd.DataFrame, name: str) -> Detector:
        return served_model(scratch / name, posts, project, featurizer)

    outcomes, false_alarms = [], []
    for seed in range(SEEDS):
        posts = redraw(everything, Split(seed=seed))
        new = posts.index.isin(posts.sample(BATCH, random_state=seed).index)
        posts.loc[new, ["export", "latest_batch"]] = "new", posts["latest_batch"].max() + 1
        champion = trained(posts[~new], "champion")
        flipped = posts.assign(label=posts["label"].mask(new, 1 - posts["label"]))
        for name, data in {"clean": posts, "flipped": flipped}.items():
            decision = judge(trained(data, name), scratch / "champion", data, featurizer)
            outcomes.append((name, decision.action))
        unseen = posts[posts["split"] == "test"]
        for sample in range(SAMPLES):
            recent = unseen.sample(BATCH, random_state=sample)
            false_alarms.append(bool(alarms(measure_drift(champion, recent, posts, featurizer))))
    print(pd.DataFrame(outcomes, columns=["batch", "decision"]).value_counts().to_string())
    print(f"Drift alarms on {len(false_alarms)} fresh samples: {np.mean(false_alarms):.1%}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
