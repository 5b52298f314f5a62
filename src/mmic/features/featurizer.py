"""Posts in, vectors out, with each text and picture encoded once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from mmic.features import onnx
from mmic.features.pixels import pixel_vectors
from mmic.features.precision import precision_for
from mmic.features.store import Located, Store, stores_in
from mmic.files import delete, digest
from mmic.media.images import ReadPicture
from mmic.media.messages import messages
from mmic.media.text import clean_text, searchable
from mmic.settings import (
    CaptionEncoding,
    Encoding,
    ImageEncoding,
    MessageEncoding,
    MultilingualEncoding,
    PhotoEncoding,
    PixelEncoding,
    Precision,
    SentenceEncoding,
    TextEncoding,
)

# Raise when a change in the code changes the vectors, so that stored ones are not reused.
PREPROCESSING = 1
BF16_PICTURES = 2  # the same, for pictures in bf16 alone: their first layers stay in fp32
SMALLEST_SHARD = 64
CLAIM_LENGTH = 2000  # of a post that is searched for; more would only blur its vector
KINDS = {
    TextEncoding: "texts",
    CaptionEncoding: "messages",
    MessageEncoding: "messages",
    SentenceEncoding: "sentences",
    MultilingualEncoding: "sentences",
    ImageEncoding: "pictures",
    PhotoEncoding: "photos",
    PixelEncoding: "thumbnails",
}


@dataclass(frozen=True)
class Shard:
    """A piece of encoding that any machine can do."""

    spec: Encoding
    inputs: dict[str, str]  # each key with its text; a picture has none


class Featurizer:
    """Shared by training, `mmic predict` and the served model. Only a `cache` is written to."""

    def __init__(
        self,
        read: ReadPicture,
        precision: Precision,
        cache: Path | None = None,
        read_from: Sequence[Path] = (),
        base: Path | None = None,
    ) -> None:
        self.read = read
        self.precision = precision
        self.cache = cache
        self.read_from = read_from
        self.base = base
        self._stores: dict[Encoding, tuple[Store, set[str]]] = {}

    def vectors(self, spec: Encoding, posts: pd.DataFrame) -> np.ndarray:
        """A row for each post."""
        if posts.empty:
            return np.empty((0, 0), np.float32)
        if isinstance(spec, CaptionEncoding):
            return self._captions(spec, posts)
        if isinstance(spec, TextEncoding):
            return self.texts(spec, texts_for(spec, posts))
        return self.pictures(spec, _pictures(spec, posts))

    def shards(self, spec: Encoding, posts: pd.DataFrame, most: int) -> list[Shard]:
        """The inputs that are yet to be encoded, in at most so many parts."""
        inputs = _inputs(spec, posts)
        keys = sorted(self._store(spec, inputs).lacking(list(inputs)), key=lambda k: len(inputs[k]))
        size = max(SMALLEST_SHARD, math.ceil(len(keys) / most))
        parts = (keys[start : start + size] for start in range(0, len(keys), size))
        return [Shard(spec, {key: inputs[key] for key in part}) for part in parts]

    def store(self, shard: Shard) -> None:
        """Encode a shard, without bringing its vectors into memory."""
        self._locate(shard.spec, list(shard.inputs), shard.inputs)

    def texts(self, spec: TextEncoding, texts: Sequence[str]) -> np.ndarray:
        keyed = _keyed(spec, texts)
        return _vectors(*self._locate(spec, [key for key, _ in keyed], dict(keyed)))

    def pictures(self, spec: ImageEncoding, keys_by_post: Sequence[Sequence[str]]) -> np.ndarray:
        """The mean vector of each post's pictures; NaN for a post without any.

        If no post has one the result has no columns, and the encoder is not loaded.
        """
        counts = np.array([len(keys) for keys in keys_by_post])
        keys = [key for keys in keys_by_post for key in keys]
        if not keys:
            return np.empty((len(counts), 0), np.float32)
        vectors = _vectors(*self._locate(spec, keys, {}))
        owners = np.repeat(np.arange(len(counts)), counts)
        shares = (1 / counts[owners]).astype(np.float32)
        shape = (len(counts), len(keys))
        means: np.ndarray = sparse.csr_array((shares, (owners, range(len(keys)))), shape) @ vectors
        means[counts == 0] = np.nan
        return means

    def _captions(self, spec: CaptionEncoding, posts: pd.DataFrame) -> np.ndarray:
        if not (pictured := are_pictured(posts)).any():
            return np.empty((len(posts), 0), np.float32)
        vectors = self.texts(spec, texts_for(spec, posts[pictured]))
        found = np.full((len(posts), vectors.shape[1]), np.nan, np.float32)
        found[pictured] = vectors
        return found

    def tidy(self, *, delete_other_stores: bool = False) -> None:
        """Prune the rows that were not requested, and optionally every other store in `cache`."""
        for store, requested_keys in self._stores.values():
            store.tidy(requested_keys)
        if self.cache and delete_other_stores:
            used_directories = {store.folder for store, _ in self._stores.values()}
            for store in stores_in(self.cache):
                if store.folder and store.folder not in used_directories:
                    delete(store.folder)

    def clear_cache(self) -> None:
        """Delete every vector in `cache`."""
        for store in stores_in(self.cache) if self.cache else []:
            if store.name in KINDS.values():
                store.tidy([])

    def _store(self, spec: Encoding, keys: Iterable[str]) -> Store:
        precision = precision_for(spec, self.precision)
        recipe = spec.model_dump() | {"precision": precision, "preprocessing": PREPROCESSING}
        if precision == "bf16" and isinstance(spec, ImageEncoding):
            recipe["bf16"] = BF16_PICTURES
        new = Store(self.cache, KINDS[type(spec)], recipe, self.read_from, self.base)
        store, used = self._stores.setdefault(spec, (new, set()))
        used.update(keys)
        return store

    def _locate(self, spec: Encoding, keys: list[str], texts: Mapping[str, str]) -> Located:
        store, precision = self._store(spec, keys), precision_for(spec, self.precision)

        def compute(missing: list[str]) -> Iterable[pa.Table]:
            if isinstance(spec, PixelEncoding):
                return pixel_vectors(missing, self.read, spec)
            engine: ModuleType = onnx
            if not onnx.is_quicker(spec, precision, len(missing), store.is_new):
                from mmic.features import extract  # seconds to import, and often unneeded

                engine = extract
            if isinstance(spec, TextEncoding):
                return engine.encode_texts({k: texts[k] for k in missing}, spec, precision)
            return engine.encode_pictures(missing, self.read, spec, precision)

        return store.locate(keys, compute)


def input_keys(spec: Encoding, posts: pd.DataFrame) -> set[str]:
    return set(_inputs(spec, posts))


def _inputs(spec: Encoding, posts: pd.DataFrame) -> dict[str, str]:
    if isinstance(spec, TextEncoding):
        wanted = posts[are_pictured(posts)] if isinstance(spec, CaptionEncoding) else posts
        return dict(_keyed(spec, texts_for(spec, wanted)))
    return {key: "" for keys in _pictures(spec, posts) for key in keys}


def _keyed(spec: TextEncoding, texts: Sequence[str]) -> list[tuple[str, str]]:
    cleaned = texts if isinstance(spec, MessageEncoding) else map(clean_text, texts)
    return [(digest(text), text) for text in cleaned]


def are_pictured(posts: pd.DataFrame) -> np.ndarray:
    return np.array([len(keys) > 0 for keys in posts["photos"]], bool)


def texts_for(spec: TextEncoding, posts: pd.DataFrame) -> list[str]:
    if isinstance(spec, MultilingualEncoding):
        return [searchable(text[:CLAIM_LENGTH]) for text in messages(posts)]
    return messages(posts) if isinstance(spec, MessageEncoding) else list(posts["text"])


def _pictures(spec: ImageEncoding, posts: pd.DataFrame) -> list[list[str]]:
    return list(posts["photos" if isinstance(spec, PhotoEncoding) else "images"])


def _vectors(table: pa.Table, rows: pa.Array) -> np.ndarray:
    """Arrow's own `take` would first join all the shards, in memory."""
    wanted, start = rows.to_numpy(), 0
    found = np.empty((len(wanted), table["vector"].type.list_size), np.float32)
    for shard in table["vector"].chunks:
        own = (wanted >= start) & (wanted < start + len(shard))
        found[own] = shard.flatten().to_numpy().reshape(-1, found.shape[1])[wanted[own] - start]
        start += len(shard)
    return found
