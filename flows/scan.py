from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.scan import scan_posts


@flow
def scan(project: Project) -> None:
    """Cache what is needed to find copies: picture hashes, and the text in local screenshots."""
    tell(scan_posts(project))
