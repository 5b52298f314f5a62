from prefect import flow

from flows.unattended import reproduce_and_save, run_exclusively
from mmic.project import Project


@flow
def weekly(project: Project | None = None) -> None:
    """The paper's study on all the data so far, and its report."""
    project = project or Project.find()
    with run_exclusively(project) as summary, reproduce_and_save(project, ["report"], summary):
        report = project.reports / "study.html"
        if report.exists() and report.stat().st_size:  # An empty file is DVC's placeholder.
            summary.lines.append(f"The latest report: {report}")
