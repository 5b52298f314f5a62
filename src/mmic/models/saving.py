"""A model on disk: JSON and safetensors, with no code and no post's text.

model.json            format version, how it was trained, and its design with pinned encoders
weights.safetensors   its arrays
trained_on.*          hashes of the ids of its training posts, and of their contents
review.safetensors    when to ask a person; only the candidate for champion has it
"""

from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from mmic.files import read_json, replacing, write_json
from mmic.media.messages import messages
from mmic.media.text import wording
from mmic.models.base import Model, Tensors, id_hashes, short_hashes
from mmic.models.info import ModelInfo
from mmic.models.registry import family

CONTENTS = "trained_on.safetensors"


def content_hashes(posts: pd.DataFrame) -> np.ndarray:
    """Equal for posts with the same words and photographs, whatever their ids."""
    pairs = zip(messages(posts), posts["photos"], strict=True)
    return short_hashes(",".join([wording(text), *sorted(photos)]) for text, photos in pairs)


def save_model(folder: Path, model: Model, trained_on: pd.DataFrame, info: ModelInfo) -> None:
    design, tensors = model.state()
    with replacing(folder) as draft:
        write_json(draft / "model.json", info.model_dump() | {"design": design})
        write_json(draft / "trained_on.json", sorted(f"{id:016x}" for id in id_hashes(trained_on)))
        write_tensors(draft / CONTENTS, {"posts": np.unique(content_hashes(trained_on))})
        write_tensors(draft / "weights.safetensors", tensors)


def load_model(folder: Path) -> Model:
    info = ModelInfo.read(folder)
    return family(info.model).restore(info.design, read_tensors(folder / "weights.safetensors"))


def read_trained_on(folder: Path) -> np.ndarray:
    return np.array([int(id, 16) for id in read_json(folder / "trained_on.json")], np.uint64)


def write_tensors(file: Path, tensors: Tensors) -> None:
    save_file({name: np.asarray(array, order="C") for name, array in tensors.items()}, file)


def read_tensors(file: Path) -> Tensors:
    tensors = load_file(file)
    if "sharpness" in tensors:  # format 1 held the temperature's inverse
        tensors["temperature"] = 1 / tensors.pop("sharpness")
    return tensors
