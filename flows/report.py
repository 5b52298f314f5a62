from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.report import log_report, write_report

WHAT_NEXT = [
    "Done. What to open next:",
    "reports/study.html: the paper's tables and figures",
    "`mmic ui`: the runs, their curves and the champion",
    "`mmic predict POSTS --output scores.csv`: score new posts",
]


@flow
def report(project: Project) -> None:
    """Turn the study into tables and figures, on one page and in MLflow."""
    write_report(project)
    log_report(project)
    tell(WHAT_NEXT)
