from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.evaluate import log_runs, score_model, show_errors, write_results


@flow
def evaluate(project: Project) -> None:
    """Score every model on the test posts of each source."""
    runs = [score_model(project, folder) for folder in sorted(project.models.glob("[!.]*/"))]
    tell(write_results(project, runs) + show_errors(project))
    log_runs(project)
