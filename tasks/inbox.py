"""Ingesting the exports in data/inbox, and the rulings made at the desk."""

from prefect import task

from mmic.project import Project
from mmic.services.desk_ingest import ingest_desk
from mmic.services.inbox import InboxReport, empty_inbox


@task
def ingest_exports(project: Project) -> InboxReport:
    return empty_inbox(project)


@task
def ingest_rulings(project: Project) -> list[str]:
    return [message.text for message in ingest_desk(project)]
