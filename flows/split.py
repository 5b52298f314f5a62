from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.split import group_and_split


@flow
def split(project: Project) -> None:
    """Split the posts into training, validation and test, with copies kept together."""
    tell(group_and_split(project))
