"""Posts handed over in Python: a DataFrame, or a list of texts and dicts."""

import base64
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image, ImageOps

from mmic.errors import MmicError
from mmic.sources.attachments import Attachment
from mmic.sources.paths import MISSING, SEPARATOR, TOO_MANY
from mmic.sources.posts import MAX_ATTACHMENTS, as_posts, column_of_lists, with_notes

FIELDS = ["text", "images", "image"]
DATA_PREFIX = re.compile(r"data:[\w/+.-]*;base64,")


def read_objects(posts: Any) -> pd.DataFrame:
    if isinstance(posts, str | Path | Mapping):
        raise MmicError('Give a DataFrame or a list, such as [{"text": "…", "images": ["a.png"]}].')
    if not isinstance(posts, pd.DataFrame):
        records = [post if isinstance(post, Mapping) else {"text": post} for post in posts]
        posts = pd.DataFrame(records, dtype=object)
    if len(posts) and not set(FIELDS) & set(posts):
        raise MmicError(f'The posts need "text" or "images", but have: {list(posts)}.')
    cells = posts.reindex(columns=["images", "image"]).itertuples(index=False)
    return loose_posts(posts, [_attachments([*_items(a), *_items(b)]) for a, b in cells])


def _items(cell: Any) -> list[Any]:
    if isinstance(cell, str) and not os.path.isfile(cell):  # noqa: PTH113 (Path's may raise)
        return [name.strip() for name in SEPARATOR.split(cell) if name.strip()]
    if isinstance(cell, Iterable) and not isinstance(cell, str | bytes):
        return list(cell)
    return [] if pd.isna(cell) else [cell]


def _attachments(items: list[Any]) -> list[Attachment | str]:
    return [TOO_MANY] if len(items) > MAX_ATTACHMENTS else list(map(_attachment, items))


def _attachment(item: Any) -> Attachment | str:
    if isinstance(item, Image.Image):
        file = io.BytesIO()
        ImageOps.exif_transpose(item).save(file, "TIFF")  # holds every mode without loss
        return file.getvalue()
    if isinstance(item, str | os.PathLike):
        return Path(item) if os.path.isfile(item) else MISSING  # noqa: PTH113
    return item if isinstance(item, bytes) else "an attachment is not a path, bytes or an image"


def read_request(rows: pd.DataFrame) -> pd.DataFrame:
    cells = rows.reindex(columns=["images"])["images"].fillna("")
    return loose_posts(rows, [_decode_all(cell) for cell in cells])


def loose_posts(rows: pd.DataFrame, found: Sequence[Sequence[Attachment | str]]) -> pd.DataFrame:
    """Posts from any `id` and `text`, and each row's attachments or the reasons for their lack."""
    cells = rows.reset_index(drop=True).reindex(columns=["id", "text"])
    # Half an emoji, as left by cutting a text short in JavaScript, is not valid Unicode.
    posts = as_posts(cells.map(lambda c: str(c).encode(errors="ignore").decode(), "ignore"))
    images = ([item for item in items if not isinstance(item, str)] for items in found)
    notes = ([item for item in items if isinstance(item, str)] for items in found)
    return with_notes(posts.assign(images=column_of_lists(images, posts.index)), notes)


def _decode_all(cell: str) -> list[bytes | str]:
    parts = [part for part in "".join(DATA_PREFIX.sub("", cell).split()).split(",") if part]
    return [TOO_MANY] if len(parts) > MAX_ATTACHMENTS else [_decode(part) for part in parts]


def _decode(text: str) -> bytes | str:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return "an attachment is not base64"
