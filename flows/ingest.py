from prefect import flow, unmapped

from flows.summary import tell
from mmic.project import Project
from tasks.ingest import merge_sources, prepare_demo, read_source


@flow
def ingest(project: Project) -> None:
    """Turn every raw source into one table of posts."""
    tell(prepare_demo(project))
    folders = read_source.map(unmapped(project), list(project.sources))
    tell(merge_sources(project, folders.result()))
