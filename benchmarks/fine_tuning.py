"""MMiC fine-tuned beside MMiC frozen, on a project's test posts. Give the number of epochs."""

import sys
from dataclasses import replace

from mmic.evaluation.scores import measure_posts, scored
from mmic.experiments.training import open_features, project_job
from mmic.project import Project
from mmic.sources.posts import read_posts
from mmic.startup import set_library_switches


def main(epochs: str) -> None:
    set_library_switches()
    project = Project.find()
    posts, featurizer = read_posts(project.posts), open_features(project)[1]
    job = project_job(project, "mmic", posts[posts["split"] != "test"], fine_tune=False)
    recipe = job.settings.fine_tuning.model_copy(update={"epochs": int(epochs)})
    tuning = replace(job, fine_tune=True, models=job.models | {"fine_tuning": recipe})
    for name, each in {"frozen": job, "fine-tuned": tuning}.items():
        model, curve = each.fit(featurizer)
        scores = measure_posts(scored(model, posts[posts["split"] == "test"], featurizer))
        print(name, scores, curve * each.fine_tune, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
