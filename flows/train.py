from prefect import flow

from flows.summary import tell
from mmic.parallel import progress
from mmic.project import Project
from tasks.train import plan_training, select_candidate, train_model


@flow
def train(project: Project) -> None:
    """Train each model on non-local, mixed and local posts, and choose on validation posts."""
    plan, lines = plan_training(project)
    tell(lines)
    folders = [train_model(project, name) for name in progress(plan, "Training")]
    tell(select_candidate(project, folders))
