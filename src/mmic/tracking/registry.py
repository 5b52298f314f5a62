"""Keeping MLflow's registry a mirror of the project's own."""

import re
from pathlib import Path

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.exceptions import MlflowException

from mmic.errors import MmicError
from mmic.experiments.history import History
from mmic.project import Project
from mmic.tracking.address import MODEL_NAME, database, identity, registered_name, remember_in_step
from mmic.tracking.server import connect

CHAMPION_MARK = "★ Champion: "
DESCRIPTION = (
    "Gives the probability that a post is misinformation. It helps a person decide what to read "
    "first, and checks no facts. Use the version called `champion`."
)


def versions(client: MlflowClient, name: str) -> dict[str, str]:
    """MLflow's version number for each model key."""
    found = client.search_model_versions(f"name = '{name}'")
    return {entry.tags.get("mmic.key", ""): str(entry.version) for entry in found}


def in_step(project: Project) -> bool:
    client, history, name = connect(project), History(project.registry), registered_name(project)
    numbers = versions(client, name)
    if not set(history.keys) <= set(numbers):
        return False
    aliases = client.get_registered_model(name).aliases if history.keys else {}
    agree = all(str(aliases.get(alias)) == numbers[key] for alias, key in history.aliases.items())
    if agree:
        remember_in_step(project)
    return agree


def mirror(project: Project) -> dict[str, str]:
    """Register each model that MLflow lacks, and set the aliases. Returns the version numbers."""
    # It is slow to import, and `in_step` must be quick.
    from mmic.tracking.packaging import register, repackage_versions

    client, history, name = connect(project), History(project.registry), registered_name(project)
    _claim(client, name, project)
    numbers = versions(client, name)
    for key in history.keys:
        if key not in numbers:
            numbers[key] = register(project, history.model(key), history.run(key))
    repackage_versions(client, name)
    _tag_decisions(client, name, history)
    for alias, key in history.aliases.items():
        client.set_registered_model_alias(name, alias, numbers[key])
    _mark_champion(client, name, numbers.get(history.champion or ""))
    remember_in_step(project)
    return numbers


def _mark_champion(client: MlflowClient, name: str, champion: str | None) -> None:
    """In its run's name, since the table of runs shows no aliases."""
    versions = client.search_model_versions(f"name = '{name}'")
    marks = {v.run_id: str(v.version) == champion for v in versions if v.run_id}
    for run_id, is_champion in marks.items():
        run = client.get_run(run_id).info
        title = CHAMPION_MARK * is_champion + run.run_name.removeprefix(CHAMPION_MARK)
        if title != run.run_name and run.lifecycle_stage == "active":
            client.update_run(run_id, name=title)


def _claim(client: MlflowClient, name: str, project: Project) -> None:
    if not (found := client.search_registered_models(f"name = '{name}'")):
        tags = {"mmic.project": identity(project), "folder": project.home.name}
        client.create_registered_model(name, tags, DESCRIPTION)
    elif not database(project) and found[0].tags.get("mmic.project") != identity(project):
        # A model that an earlier release registered has no tag, but its versions tell.
        keys = set(versions(client, name))
        if "mmic.project" in found[0].tags or not keys <= set(History(project.registry).keys):
            raise MmicError(
                f'On this MLflow server, "{name}" belongs to another project.\n'
                "Choose another register.name in params.yaml."
            )


def _tag_decisions(client: MlflowClient, name: str, history: History) -> None:
    notes = {key: f"{e.action}: {e.reason}" for key, e in history.decisions.items()}
    notes |= dict.fromkeys(history.rolled_back, "rolled back")
    for entry in client.search_model_versions(f"name = '{name}'"):
        if (note := notes.get(entry.tags.get("mmic.key", ""))) and note != entry.tags.get("gate"):
            client.set_model_version_tag(name, entry.version, "gate", note)


def download(project: Project | None, uri: str, folder: Path) -> Path:
    server = connect(project).tracking_uri if project else None
    if project:  # in a project, "mmic" means its own models
        uri = re.sub(f"^models:/{MODEL_NAME}(?=[@/])", f"models:/{registered_name(project)}", uri)
    try:
        return Path(download_artifacts(uri, None, None, str(folder), server, server))
    except MlflowException as error:
        raise MmicError(f"MLflow has no model {uri}: {error.message}") from None
