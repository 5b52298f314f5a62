"""Attachments for a browser. Each is decoded first, so that none can be served as a page."""

import io
import wave
from functools import lru_cache
from pathlib import Path

from fastapi import HTTPException, Response

from mmic.dataset.raw import StoredPictures
from mmic.dataset.stored import stored_pictures
from mmic.inference.page import thumbnail_file
from mmic.media import recordings
from mmic.media.attachments import check_attachment
from mmic.media.images import UnusablePicture, load_picture
from mmic.project import Project
from mmic.services.desk_sync import compute_data_state
from mmic.storage.desk_database import connect_database


def attachment(project: Project, key: str, small: bool) -> Response:
    with connect_database(project) as db:
        is_listed = db.execute("SELECT 1 FROM files WHERE file = ?", [key]).fetchone()
    if not (is_listed and key in (read := _stored(project.root, compute_data_state(project)))):
        raise HTTPException(404, "There is no such attachment.")
    try:
        if check_attachment(data := read(key)):
            return _recording(data)
        if small:
            return Response(thumbnail_file(data), media_type="image/webp")
        load_picture(data).save(file := io.BytesIO(), "PNG", compress_level=1)
        return Response(file.getvalue(), media_type="image/png")
    except UnusablePicture as problem:
        raise HTTPException(404, f"The attachment is {problem}.") from None


@lru_cache(maxsize=1)
def _stored(root: Path, data_state: str) -> StoredPictures:
    return stored_pictures(Project(root))


def _recording(data: bytes) -> Response:
    """No browser plays AMR, and not every one plays Opus."""
    if (kind := recordings.check_recording(data)).startswith("video/"):
        return Response(data, media_type=kind)
    with wave.open(file := io.BytesIO(), "wb") as plain:
        plain.setparams((1, 2, recordings.SAMPLE_RATE, 0, "NONE", ""))
        plain.writeframes((recordings.sound(data).clip(-1, 1) * 32_767).astype("<i2").tobytes())
    return Response(file.getvalue(), media_type="audio/wav")
