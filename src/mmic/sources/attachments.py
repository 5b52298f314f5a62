"""Naming each attachment by its content, and passing over those that cannot be read."""

from functools import partial
from pathlib import Path

import pandas as pd

from mmic.files import digest
from mmic.media.attachments import check_attachment, picture_at
from mmic.media.images import MAX_FILE_BYTES, ReadPicture, UnusablePicture
from mmic.parallel import in_threads, progress
from mmic.sources.posts import column_of_lists, with_notes

Attachment = Path | bytes


def content(attachment: Attachment) -> bytes:
    return attachment.read_bytes() if isinstance(attachment, Path) else attachment


def key_attachments(posts: pd.DataFrame) -> tuple[pd.DataFrame, ReadPicture]:
    """Replace the attachments in `images` with keys, and give a function that reads a key."""
    distinct = list(dict.fromkeys(item for items in posts["images"] for item in items))
    keys: dict[Attachment, str] = {}
    problems: dict[Attachment, str] = {}
    results = progress(in_threads(_key, distinct), "Checking attachments", len(distinct))
    for attachment, result in zip(distinct, results, strict=True):
        if isinstance(result, str):
            keys[attachment] = result
        else:
            problems[attachment] = f"an attachment is {result}"
    images = (dict.fromkeys(keys[a] for a in items if a in keys) for items in posts["images"])
    notes = ([problems[a] for a in items if a in problems] for items in posts["images"])
    keyed = with_notes(posts, notes).assign(images=column_of_lists(images, posts.index))
    files = {key: attachment for attachment, key in keys.items()}
    return keyed, partial(picture_at, read_file=lambda key: content(files[key]))


def _key(attachment: Attachment) -> str | UnusablePicture:
    try:
        size = attachment.stat().st_size if isinstance(attachment, Path) else len(attachment)
        if size > MAX_FILE_BYTES:
            raise UnusablePicture(f"over the limit of {MAX_FILE_BYTES // 10**6} MB")
        data = content(attachment)
        check_attachment(data)
    except OSError:
        return UnusablePicture("a file that cannot be read")
    except UnusablePicture as problem:
        return problem
    return digest(data)
