"""Where MLflow is, and whether it has changed, answered without the seconds it takes to import."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from mmic.experiments.history import History
from mmic.files import digest_json, write_text
from mmic.project import Project

MODEL_NAME = "mmic"


def tracking_uri(project: Project) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{project.home / 'mlflow.db'}"


def registered_name(project: Project) -> str:
    """Projects that share a server must not share a name. A project's clones do share one."""
    if database(project):
        return MODEL_NAME
    return project.settings.registration.name or f"{MODEL_NAME}-{identity(project)}"


def identity(project: Project) -> str:
    """From the first decision in its registry, which never changes and travels with the data."""
    return digest_json([[e.time, e.model] for e in History(project.registry).events[:1]])[:8]


def champion_uri(project: Project) -> str:
    return f"models:/{registered_name(project)}@champion"


def registry_page(project: Project) -> str:
    """A line of Markdown with a link to the registered models."""
    address = registry_address(project)
    if tracking_uri(project).startswith("http"):
        return f"MLflow: <{address}>"
    port = urlsplit(address).port
    return f"MLflow, while `mmic ui{f' --port {port}' * (port != 5000)}` runs: <{address}>"


def registry_address(project: Project) -> str:
    if (uri := tracking_uri(project)).startswith("http"):
        return f"{_public(uri)}/#/models/{registered_name(project)}"
    return f"http://127.0.0.1:{_port(project, 'ui', 5000)}/#/models/{MODEL_NAME}"


def prefect_page(project: Project) -> str:
    own = f"http://127.0.0.1:{_port(project, 'schedule', 4200)}"
    return _public(os.environ.get("PREFECT_API_URL", own)).removesuffix("/api")


def _public(address: str) -> str:
    """Without its password."""
    server = urlsplit(address.rstrip("/"))
    return server._replace(netloc=server.netloc.rpartition("@")[2]).geturl()


def _port(project: Project, command: str, usual: int) -> int:
    memory = project.work / f"{command}-port"
    return int(memory.read_text()) if memory.exists() else usual


def remember_port(project: Project, port: int, command: str = "ui") -> None:
    write_text(project.work / f"{command}-port", str(port))


def database(project: Project) -> Path | None:
    """The project's own database, unless another is in use. MLflow itself sets the variable too."""
    file = project.home / "mlflow.db"
    return file if tracking_uri(project) == f"sqlite:///{file}" else None


def _state(project: Project) -> str:
    file = database(project)
    if not (file and file.exists() and (project.home / "mlruns").exists()):
        return ""
    stat = file.stat()
    events = [event.model_dump() for event in History(project.registry).events]
    return digest_json([str(file), stat.st_mtime_ns, stat.st_size, events])


def remember_in_step(project: Project) -> None:
    write_text(project.work / "registry-in-step", _state(project))


def known_in_step(project: Project) -> bool:
    """True if neither registry has been touched since they were last seen to agree."""
    memory = project.work / "registry-in-step"
    return memory.exists() and memory.read_text() == _state(project) != ""
