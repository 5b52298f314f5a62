"""Running the study's fits, and tabling what came of them."""

from pathlib import Path

from prefect import task

from mmic.experiments.study import Fit, collect, planned_fits, results_table, run_fit
from mmic.experiments.training import open_study_features
from mmic.files import delete, write_json
from mmic.parallel import progress
from mmic.project import Project
from mmic.sources.tables.writing import write_csv
from tasks.retries import RETRIES


@task
def plan_study(project: Project) -> tuple[list[Fit], list[str], list[str]]:
    # Fits by other code are other fits.
    return planned_fits(project, project.work / "fits" / (project.code / "fits").read_text())


@task(**RETRIES)
def run_fits(project: Project, fits: list[Fit]) -> None:
    """One at a time: each uses every core, and PyTorch's seed is shared by the whole process."""
    featurizer = open_study_features(project)
    for fit in progress(fits, "Fitting"):
        run_fit(fit, featurizer)


@task
def table_results(project: Project, fits: list[Fit], skipped: list[str]) -> None:
    records, predictions = collect(fits, project.settings.study.min_class_posts)
    write_json(project.study / "trials.json", {"trials": records, "skipped": skipped})
    predictions.to_parquet(project.study / "predictions.parquet")
    write_csv(results_table(records), project.reports / "study.csv")
    if not project.is_experiment:  # which shares the folder with the project itself
        _delete_other_fits(project, {fit.file for fit in fits})


def _delete_other_fits(project: Project, current: set[Path]) -> None:
    kept = current | {file.parent for file in current}
    for path in [*project.work.glob("fits/*"), *project.work.glob("fits/*/*")]:
        if path not in kept:
            delete(path)
