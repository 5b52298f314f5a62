from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.index import index_claims


@flow
def index(project: Project) -> None:
    """Encode the fact-checks and ruled complaints that search has not met yet."""
    tell(index_claims(project))
