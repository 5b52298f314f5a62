from functools import partial

from prefect import flow

from flows.unattended import reproduce_and_save, run_exclusively
from mmic.experiments.history import History
from mmic.project import Project
from mmic.services.inbox import mark_refusals_reported
from tasks.drift import check_drift
from tasks.inbox import ingest_exports, ingest_rulings
from tasks.outcome import describe_outcome, too_few_rulings
from tasks.queue import score_queue


@flow
def nightly(project: Project | None = None) -> None:
    """Ingest new exports and rulings, retrain, and rank the complaints that await a verdict."""
    root = (project or Project.find()).root
    with run_exclusively(Project(root)) as summary:
        report = ingest_exports(Project(root))
        summary.lines += report.lines
        summary.failures += [*report.refusals, *report.errors]
        summary.on_published.append(partial(mark_refusals_reported, Project(root)))
        summary.lines += ingest_rulings(Project(root))
        project = Project(root)  # The inbox may have brought the first source.
        drift = check_drift(project, return_state=True)
        if drift.is_completed():
            summary.lines += drift.result()
        event_count = len(History(project.registry).events)
        missing_rulings = too_few_rulings(project)
        summary.lines += missing_rulings
        stages = ["index"] if missing_rulings else ["index", "register"]
        with reproduce_and_save(project, stages, summary):
            summary.lines += describe_outcome(project, event_count)
            summary.lines += score_queue(project)
        drift.result()  # A failed check fails the run, but only after the rest is done.
