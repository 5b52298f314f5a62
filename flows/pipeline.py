"""The whole pipeline as one Prefect run."""

from prefect import flow, get_client, runtime

from flows.launch import PARENT_RUN
from flows.summary import tell
from mmic.adapters.commands import dvc
from mmic.project import Project
from mmic.tracking.provenance import OCCASION
from tasks.inbox import ingest_rulings
from tasks.outcome import too_few_rulings


@flow
def pipeline(project: Project) -> None:
    tell(ingest_rulings(project))
    project = Project(project.root)  # the desk may have brought a source
    tell(too_few := too_few_rulings(project) if project.desk.exists() else [])
    reproduce(project, *(["index"] if too_few else []), quiet=False)


def reproduce(project: Project, *targets: str, quiet: bool = True) -> None:
    """DVC decides which stages run. They share this run's server, and appear as its children."""
    shared = {
        "PREFECT_API_URL": str(get_client(sync_client=True).api_url),
        PARENT_RUN: str(runtime.flow_run.id),
        OCCASION: f"{project.now():%Y-%m-%d %H:%M} {runtime.flow_run.flow_name}",
    }
    dvc(project.root, "repro", *targets, environment=shared, quiet=quiet)
