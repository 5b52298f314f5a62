from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.filter import filter_posts


@flow
def filter(project: Project) -> None:
    """Keep the posts that have a verdict on misinformation, and count the others."""
    tell(filter_posts(project))
