"""A correction to LaBSE's vectors for South Africa's languages, of which it saw little or nothing.

For each family it is a linear map from runs of letters towards the vector of the English
translation. `benchmarks/learn_translation.py` makes the weights.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from mmic.media.language import language_of
from mmic.settings import LABSE, SentenceEncoding

FILE = Path(__file__).parent / "weights/translation.safetensors"
COLUMNS = 2**14
# Each family's languages, and the weight of its correction beside LaBSE's own vector.
FAMILIES = {
    "tsonga-venda": (["tso", "ven"], 1.0),
    "sotho": (["nso", "sot", "tsn"], 1.0),
    "nguni": (["nbl", "ssw", "xho", "zul"], 0.5),
}


def letter_runs(texts: Sequence[str], idf: np.ndarray | float = 1) -> sparse.csr_matrix:
    runs = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 6),
        strip_accents="unicode",
        n_features=COLUMNS,
        norm=None,
        binary=True,
    )
    return normalize(runs.transform(texts).multiply(idf).tocsr())


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in load_file(FILE).items()}


def corrected(spec: SentenceEncoding, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
    """Of length one. Other encoders' vectors, and those in other languages, are only scaled."""
    vectors = normalize(vectors)
    spoken = np.array([language_of(text) for text in texts] if spec.encoder == LABSE else [])
    for name, (languages, share) in FAMILIES.items():
        if len(own := np.flatnonzero(np.isin(spoken, languages))):
            held = _weights()
            runs = letter_runs([texts[n] for n in own.tolist()], held[f"{name}.idf"])
            mapped = (runs @ held[f"{name}.map"]) @ held["basis"]
            vectors[own] = normalize(share * normalize(mapped) + vectors[own])
    return vectors
