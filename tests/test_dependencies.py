"""Every imported third-party module belongs to a declared dependency."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp

PACKAGES = ["mmic", "flows", "tasks"]
# The `ray` extra installs these, and they may be absent here.
OPTIONAL_MODULES = {"prefect_ray", "ray"}


def normalize_name(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_imported_modules_are_declared():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    declared = set(map(normalize_name, project["dependencies"]))
    graph = grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None)
    imported = {module.partition(".")[0] for module in graph.modules}
    third_party = imported - {*PACKAGES, *OPTIONAL_MODULES, *sys.stdlib_module_names}
    distributions = packages_distributions()
    undeclared = {
        module
        for module in third_party
        if declared.isdisjoint(map(normalize_name, distributions.get(module, [])))
    }
    assert "torch" in third_party
    assert undeclared == set()
