"""Converting a PyTorch encoder to ONNX."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mmic.features.conversion_cache import write_entry


def export(network: Any, directory: Path) -> None:
    """Texts come in batches of any size and length, and pictures one at a time."""
    for library in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(library).setLevel(logging.ERROR)
    example = _tensors(network.example())
    free = dict.fromkeys([0, 1] if network.tokenizer else [], torch.export.Dim.AUTO)
    with write_entry(directory) as staging_path, warnings.catch_warnings(action="ignore"):
        staging_path.mkdir()
        if network.tokenizer:
            network.tokenizer.save(str(staging_path / "tokenizer.json"))
        file, shapes = staging_path / "model.onnx", dict.fromkeys(example, free)
        torch.onnx.export(network, (), file, kwargs=example, dynamic_shapes=shapes, verbose=False)


def in_torch(network: Any) -> Callable[[dict[str, np.ndarray]], np.ndarray]:
    """For one that cannot be converted."""
    return torch.inference_mode()(lambda inputs: np.asarray(network(**_tensors(inputs))))


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
