from prefect import flow

from flows.summary import tell
from mmic.project import Project
from tasks.evaluate import log_runs
from tasks.register import challenge_champion, mirror_registry


@flow
def register(project: Project) -> None:
    """Let the chosen model challenge the champion, and restore whatever MLflow has lost."""
    tell(challenge_champion(project))
    log_runs(project)
    tell(mirror_registry(project))
