"""From texts to batches of tokens, and from the batches' vectors back to one for each text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from mmic.parallel import progress
from mmic.settings import MessageEncoding, TextEncoding

Tokens = list[int]

CHUNK = 256  # texts between chances to save
MAX_WINDOWS = 32


def windows(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[Tokens]]:
    """Each text cut into pieces that fit the encoder."""
    # Only models that were trained beside pictures pad to the full window. They saw lower case.
    cased = [text.lower() for text in texts] if tokenizer.padding else list(texts)
    return [[w.ids for w in [first, *first.overflowing]] for first in tokenizer.encode_batch(cased)]


def padded(rows: Sequence[Tokens]) -> dict[str, np.ndarray]:
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
    tokens = np.zeros(mask.shape, np.int64)
    tokens[mask] = list(chain.from_iterable(rows))
    return {"tokens": tokens, "mask": mask.astype(np.int64)}


def paired(
    tokenizer: Tokenizer, queries: Sequence[str], documents: Sequence[str]
) -> dict[str, np.ndarray]:
    pairs = tokenizer.encode_batch(list(zip(queries, documents, strict=True)))
    segments = padded([pair.type_ids for pair in pairs])["tokens"]
    return padded([pair.ids for pair in pairs]) | {"segments": segments}


def by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Positions in batches of like length, so that little of each batch is padding."""
    batches: list[list[int]] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[position] > budget:
            batches.append([])
        batches[-1].append(position)
    return batches


def text_vectors(
    texts: Mapping[str, str],
    spec: TextEncoding,
    tokenizer: Tokenizer,
    encode: Callable[[list[list[Tokens]]], Iterable[np.ndarray]],
    budget: int,
) -> Iterator[pa.Table]:
    """A long message gets the mean of its windows; the paper's models see only the first."""
    most = MAX_WINDOWS if isinstance(spec, MessageEncoding) else 1
    chunks = list(batched(sorted(texts, key=lambda key: len(texts[key])), max(CHUNK, budget // 8)))
    for chunk in progress(chunks, "Encoding texts, by the chunk"):
        pieces = [own[:most] for own in windows(tokenizer, [texts[key] for key in chunk])]
        rows = list(chain.from_iterable(pieces))
        batches = by_length(list(map(len, rows)), budget)
        vectors = np.concatenate(list(encode([[rows[n] for n in batch] for batch in batches])))
        ends = np.cumsum(list(map(len, pieces)))[:-1]
        in_order = np.split(vectors[np.argsort(np.concatenate(batches))], ends)
        yield vector_table(chunk, np.stack([own.mean(axis=0) for own in in_order]))


def vector_table(keys: Sequence[str], vectors: np.ndarray) -> pa.Table:
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    return pa.table({"key": list(keys), "vector": column})
