"""Showing DVC what it cannot see for itself: the installed code, withdrawals and the registry."""

import ast
import uuid
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import grimp

from flows import STAGES
from mmic.adapters.dvc_cache import mark_shared_cache
from mmic.adapters.dvc_lock import add_placeholders
from mmic.experiments.history import History
from mmic.files import digest_json, write_text
from mmic.models.registry import FAMILIES, check_settings
from mmic.project import Project
from mmic.services.cache_pruning import record_outputs
from mmic.sources.formats import FORMATS
from mmic.storage.withdrawals import compute_withdrawal_digest
from mmic.tracking.address import known_in_step

EXPERIMENT = "experiment"


def check() -> None:
    project = Project.find()
    graph = grimp.build_graph("mmic", "flows", "tasks", cache_dir=None)
    for registry, package, entries in [
        ("mmic.models.registry", "mmic.models", FAMILIES),
        ("mmic.sources.formats", "mmic.sources.formats", FORMATS),
    ]:
        for entry in entries.values():  # named in text, so the graph cannot see them
            graph.add_import(importer=registry, imported=f"{package}.{entry.partition(':')[0]}")
    roots = {stage: f"flows.{stage}" for stage in STAGES} | {"fits": "mmic.experiments.study"}
    source = cache(_source)
    words = project.words.read_text(encoding="utf-8") if project.words.exists() else ""
    for name, module in roots.items():
        used = {module, *graph.find_upstream_modules(module)}
        code = [source(module) for module in sorted(used)]
        write_text(project.code / name, digest_json([code, words * ("mmic.media.words" in used)]))

    # A mistake in params.yaml stops the run before any work. Asking the families takes a second.
    checked = digest_json([project.settings.model_dump(), (project.code / "train").read_text()])
    if not (memory := project.work / "settings-checked").exists() or memory.read_text() != checked:
        check_settings(project.settings)
        write_text(memory, checked)

    # Withdrawing a post that has no verdict changes no table, but the stores may hold its rows.
    write_text(project.code / "withdrawals", compute_withdrawal_digest(project, project.sources))

    if not project.is_experiment:
        add_placeholders(project.root)
        mark_shared_cache(project.root)
        record_outputs(project)

    # A new token makes DVC run `register`; while the registries agree it stays as it is.
    token = project.code / "registry"
    if project.is_experiment:  # it registers nothing, so the next real run must
        write_text(token, EXPERIMENT)
    elif not (token.exists() and token.read_text() != EXPERIMENT and _is_settled(project)):
        write_text(token, uuid.uuid4().hex)


def _source(module: str) -> list[str]:
    """A module's code, with the templates and demo posts that it names."""
    package, *inner = module.split(".")
    spec = find_spec(package)
    assert spec and spec.origin
    path = Path(spec.origin).parent.joinpath(*inner)
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    code = file.read_text(encoding="utf-8")
    beside = [
        *file.parent.glob("*.csv"),
        *file.parent.glob("*.yaml"),
        *file.parent.glob("templates/*"),
    ]
    statements = ast.dump(ast.parse(code, optimize=2))  # without comments, docstrings or layout
    return [statements, *(p.read_text(encoding="utf-8") for p in sorted(beside) if p.name in code)]


def _is_settled(project: Project) -> bool:
    if History(project.registry).uncompared == "error":  # which may have passed
        return False
    if known_in_step(project):
        return True
    from mmic.tracking.registry import in_step

    return in_step(project)
