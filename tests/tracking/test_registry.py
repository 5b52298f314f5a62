import pytest
from mlflow import MlflowClient

from mmic.errors import MmicError
from mmic.experiments.history import Decision, History
from mmic.project import Project
from mmic.tracking import packaging
from mmic.tracking.address import champion_uri
from mmic.tracking.registry import mirror


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A registry that is no project's own. Its versions are real, but hold no model."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/team.db")
    client = MlflowClient(uri, uri)

    def register(project, folder, run):
        name = packaging.registered_name(project)
        return str(client.create_model_version(name, str(folder), tags=run).version)

    monkeypatch.setattr(packaging, "register", register)
    monkeypatch.setattr(History, "run", lambda self, key: {"mmic.key": key})
    return client


def project_with_champion(root, key, params="{}"):
    History((project := Project(root)).registry).record(
        key, Decision(action="promoted", reason="first")
    )
    project.params.write_text(params)
    return project


def test_projects_on_one_server_keep_their_own_champions(server, tmp_path):
    projects = {key: project_with_champion(tmp_path / key / "desk", key) for key in "ab"}
    for project in projects.values():
        mirror(project)
    for key, project in projects.items():
        name = champion_uri(project).removeprefix("models:/").removesuffix("@champion")
        assert server.get_model_version_by_alias(name, "champion").tags["mmic.key"] == key


def test_another_projects_name_is_refused(server, tmp_path):
    named = "register: {name: desk}"
    mirror(project_with_champion(tmp_path / "a", "a", named))
    with pytest.raises(MmicError, match="belongs to another project"):
        mirror(project_with_champion(tmp_path / "b", "b", named))


def test_a_projects_own_database_keeps_the_plain_name(tmp_path):
    assert champion_uri(project_with_champion(tmp_path, "a")) == "models:/mmic@champion"
