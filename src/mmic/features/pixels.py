"""From a picture's file to the pixels that an image encoder sees."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from mmic.features.store import Store
from mmic.features.texts import vector_table
from mmic.media.images import ReadPicture, load_picture
from mmic.parallel import in_threads, progress
from mmic.settings import ImageEncoding

COMMON_QUALITY = 85
MAX_ASPECT = 16


def common_form(data: bytes, spec: ImageEncoding) -> Image.Image:
    """The picture at one width and JPEG quality, whatever its file had.

    In Fakeddit only manipulated pictures are wider than 320 pixels, and an encoder can tell
    sharp from enlarged. Resampling leaves a trace of the first compression; a second hides it.
    """
    width = spec.common_width
    # Twice the width, so that decoding at a reduced size leaves no trace either.
    picture = load_picture(data, at_least=2 * width if width else spec.size)
    if width is None:
        return squared(picture, spec)
    height = min(max(round(picture.height * width / picture.width), 1), MAX_ASPECT * width)
    file = io.BytesIO()
    small = picture.resize((width, height), Image.Resampling.BICUBIC)
    small.info.clear()
    small.save(file, "JPEG", quality=COMMON_QUALITY)
    return Image.open(file)


def squared(picture: Image.Image, spec: ImageEncoding) -> Image.Image:
    return picture.resize((spec.size, spec.size), Image.Resampling.BICUBIC)


def pixels(data: bytes, spec: ImageEncoding) -> np.ndarray:
    return np.array(squared(common_form(data, spec), spec))


def pixel_vectors(keys: list[str], read: ReadPicture, spec: ImageEncoding) -> Iterator[pa.Table]:
    for key, picture in zip(keys, in_threads(lambda k: pixels(read(k), spec), keys), strict=True):
        yield vector_table([key], picture.reshape(1, -1).astype(np.float32))


class DecodedPictures:
    """Pictures decoded once, kept on disk in their small common form, and mapped when needed."""

    def __init__(self, cache: Path, spec: ImageEncoding, keys: Sequence[str]) -> None:
        self.spec, self.keys = spec, keys
        self._store = Store(cache, "pixels", spec.model_dump(exclude={"encoder"}))

    def decode(self, read: ReadPicture) -> None:
        def row(key: str) -> pa.Table:
            picture = common_form(read(key), self.spec)
            rgb = pa.array([picture.tobytes()], pa.large_binary())
            return pa.table({"key": [key], "size": [picture.size], "rgb": rgb})

        self._store.locate(
            self.keys, lambda new: progress(in_threads(row, new), "Decoding pictures", len(new))
        )

    @cached_property
    def _mapped(self) -> tuple[pa.Table, dict[str, int]]:
        table, rows = self._store.locate(self.keys, lambda _: [])
        return table, dict(zip(self.keys, rows.to_pylist(), strict=True))

    def __call__(self, key: str) -> np.ndarray:
        table, rows = self._mapped
        size, rgb = (table[column][rows[key]].as_py() for column in ("size", "rgb"))
        return np.array(squared(Image.frombytes("RGB", tuple(size), rgb), self.spec))
