"""A cross-encoder, which reads a query and a document together and scores their match."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from mmic.features.onnx import Converted, converted
from mmic.features.texts import paired

MAX_TOKENS = 160


@lru_cache(maxsize=2)
def _load(encoder: str) -> Converted:
    def build() -> Any:
        from mmic.features.encoders import CrossEncoder

        return CrossEncoder(encoder, MAX_TOKENS)

    return converted(encoder, MAX_TOKENS, build)


def relevance(encoder: str, queries: Sequence[str], documents: Sequence[str]) -> np.ndarray:
    """A logit for each pair."""
    network = _load(encoder)
    return network(paired(network.tokenizer, queries, documents))
