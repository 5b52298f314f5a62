"""Putting the candidate through the gate, and mirroring the outcome in MLflow."""

from prefect import task

from mmic.experiments.history import History
from mmic.experiments.promotion import challenge
from mmic.models.registry import title
from mmic.project import Project
from mmic.tracking.address import champion_uri
from mmic.tracking.provenance import provenance
from mmic.tracking.registry import mirror
from tasks.retries import RETRIES


@task(**RETRIES)
def challenge_champion(project: Project) -> list[str]:
    project.registry.mkdir(parents=True, exist_ok=True)
    if not project.settings.registration.enabled:
        return ["Nothing is registered, because register.enabled is false."]
    if project.is_experiment:
        return ["Nothing is registered, because this is a DVC experiment."]
    return challenge(project, provenance(project))


@task(**RETRIES)
def mirror_registry(project: Project) -> list[str]:
    history = History(project.registry)
    if project.is_experiment or not (key := history.champion):
        return []
    run, version = history.run(key), mirror(project)[key]
    return [
        f"{champion_uri(project)} is version {version}: {title(run.model)}, trained on "
        f"{run.setting} {'DEMO ' * run.demo}posts."
    ]
