"""A text encoder's vocabulary and first layer, for models that read a text word by word."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from sklearn.decomposition import PCA
from tokenizers import Tokenizer

from mmic.features.encoders import load_tokenizer, pretrained
from mmic.media.text import clean_text
from mmic.settings import TextEncoding

WIDTH = 300  # as GloVe's and word2vec's have
MAX_TOKENS = 96
PADDING = -1


@lru_cache(maxsize=2)
def _tokenizer(encoder: str) -> Tokenizer:
    return load_tokenizer(encoder).backend_tokenizer


def vocabulary_size(encoder: str) -> int:
    return int(_tokenizer(encoder).get_vocab_size())


def token_ids(spec: TextEncoding, texts: Iterable[str]) -> np.ndarray:
    found = _tokenizer(spec.encoder).encode_batch([clean_text(text) for text in texts])
    rows = np.full((len(found), min(MAX_TOKENS, spec.max_tokens)), PADDING, np.int64)
    for row, tokens in zip(rows, found, strict=True):
        ids = tokens.ids[: len(row)] or [0]
        row[: len(ids)] = ids
    return rows


@lru_cache(maxsize=1)
def word_vectors(encoder: str) -> np.ndarray:
    """Their principal components, with a mean variance of one."""
    table = pretrained(encoder, "").get_input_embeddings().weight.detach().numpy()
    table = table[: vocabulary_size(encoder)]
    reduced = PCA(min(WIDTH, *table.shape), svd_solver="covariance_eigh").fit_transform(table)
    return np.asarray(reduced / reduced.std(), np.float32)
