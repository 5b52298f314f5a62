"""Changing params.yaml while keeping the user's comments and order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap

from mmic.files import replacing
from mmic.settings import read_yaml


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    params = read_yaml(path)
    yield params
    _restyle(params)
    yaml = YAML()
    yaml.width = 200
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    with replacing(path) as draft:
        yaml.dump(params, draft)


def _restyle(node: Any) -> None:
    """An emptied mapping that is still in block style would be written as invalid YAML."""
    if isinstance(node, CommentedMap):
        if not node:
            node.fa.set_flow_style()
        for value in node.values():
            _restyle(value)


def merge(params: Any, other: Any, overwrite: bool) -> None:
    for key, value in other.items():
        if isinstance(value, Mapping) and isinstance(params.get(key), Mapping):
            merge(params[key], value, overwrite)
        elif overwrite or key not in params:
            params[key] = value
            if not overwrite and key in other.ca.items:  # a new setting brings its comment
                params.ca.items[key] = other.ca.items[key]
