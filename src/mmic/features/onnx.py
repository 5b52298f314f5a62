"""Encoders on ONNX Runtime: those in int8, and any for a few texts.

Importing PyTorch would take longer than a few texts do. Each encoder is converted once, and kept in
the user's cache directory.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from mmic.features.conversion_cache import get_entry_directory, is_entry_intact
from mmic.features.pixels import pixels
from mmic.features.precision import best_precision
from mmic.features.texts import padded, text_vectors, vector_table
from mmic.media.images import ReadPicture
from mmic.parallel import in_threads, progress, thread_count
from mmic.settings import Encoding, ImageEncoding, Precision, TextEncoding

Run = Callable[[dict[str, np.ndarray]], np.ndarray]

FEW = 200
FORMAT = 1
TOKENS = 256  # to a batch; more would only add padding


@dataclass(frozen=True)
class Converted:
    tokenizer: Any  # None for pictures
    session: Callable[[int], Run]  # on so many threads

    def __call__(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self.session(thread_count())(inputs)

    def map[Item](
        self, inputs: Callable[[Item], dict[str, np.ndarray]], batches: Sequence[Item]
    ) -> Iterator[np.ndarray]:
        """Batches in parallel beat threads within each."""
        run = self.session(max(thread_count() // len(batches), 1))
        return in_threads(lambda batch: run(inputs(batch)), batches)


def is_quicker(spec: Encoding, precision: Precision, count: int, is_first: bool) -> bool:
    """Than PyTorch. A project's first run would otherwise stop to convert every encoder."""
    if precision == "int8" or not isinstance(spec, TextEncoding):
        return precision == "int8"
    if _get_cache_directory(spec.encoder, _options(spec, "fp32")).is_dir():
        return count <= FEW or (precision, best_precision()) == ("fp32", "int8")  # no GPU, no bf16
    return count <= FEW and not is_first


def encode_texts(
    texts: Mapping[str, str], spec: TextEncoding, precision: Precision
) -> Iterator[pa.Table]:
    encoder = _encoder(spec, precision)
    return text_vectors(texts, spec, encoder.tokenizer, partial(encoder.map, padded), TOKENS)


def encode_pictures(
    keys: Sequence[str], read: ReadPicture, spec: ImageEncoding, precision: Precision
) -> Iterator[pa.Table]:
    vectors = _encoder(spec, precision).map(lambda k: {"pixels": pixels(read(k), spec)[None]}, keys)
    for key, vector in zip(progress(keys, "Encoding pictures"), vectors, strict=True):
        yield vector_table([key], vector)


@lru_cache(maxsize=8)
def _encoder(spec: Encoding, precision: Precision) -> Converted:
    def build() -> Any:
        from mmic.features.encoders import ImageEncoder, TextEncoder
        from mmic.features.int8 import quantised

        network = TextEncoder(spec) if isinstance(spec, TextEncoding) else ImageEncoder(spec)
        return quantised(network) if precision == "int8" else network

    return converted(spec.encoder, _options(spec, precision), build)


def _options(spec: Encoding, precision: Precision) -> dict[str, Any]:
    return spec.model_dump(exclude={"encoder"}) | ({"int8": True} if precision == "int8" else {})


def _get_cache_directory(encoder: str, options: Any) -> Path:
    return get_entry_directory("onnx", encoder, [FORMAT, options])


def converted(encoder: str, options: Any, build: Callable[[], Any]) -> Converted:
    """`build` gives a PyTorch module that has a `tokenizer` and `example` inputs."""
    name = encoder.rpartition("@")[0]
    directory = _get_cache_directory(encoder, options)
    if not is_entry_intact(directory):
        from mmic.features.export import export, in_torch

        network = build().eval()
        print(f"Converting {name} so that it runs quickly. This is done once.", file=sys.stderr)
        try:
            export(network, directory)
        except Exception:  # an unusual architecture, or no room for the copy
            return Converted(network.tokenizer, lambda _: in_torch(network))
    tokenizer_path = directory / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(tokenizer_path)) if tokenizer_path.exists() else None
    return Converted(tokenizer, lru_cache(2)(lambda threads: _session(directory, threads)))


def _session(directory: Path, threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Several models take turns, so none may hold the cores while it waits.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The weights then stay mapped from the file, and load at once.
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = onnxruntime.InferenceSession(
        directory / "model.onnx", options, ["CPUExecutionProvider"]
    )
    return lambda inputs: session.run(None, inputs)[0]
