"""The images in an attachment: itself, a PDF's pages, a video's frames, or an inset photograph.

Each has a key that gives its location in the stored file, such as KEY@page2.
"""

import io
import re
from contextlib import suppress
from dataclasses import dataclass

from pypdfium2 import PdfiumError

from mmic.media import pdf, recordings
from mmic.media.images import (
    NoPicture,
    ReadPicture,
    UnusablePicture,
    check_picture,
    describe_unread_content,
    load_picture,
)

PAGE = "@page"
FRAME = "@frame"
CROP = "@crop"
DAMAGED_PDF = "a damaged or locked PDF"


@dataclass(frozen=True)
class Contents:
    image_keys: list[str]
    notes: list[str]  # one for each kind of content that is not read


def check_attachment(data: bytes) -> bool:
    """Raise unless the header is of a supported format. Return whether it is a recording."""
    with suppress(NoPicture):
        check_picture(data)
        return False
    return bool(recordings.check_recording(data))


def file_key(key: str) -> str:
    return key.partition("@")[0]


def is_page_key(key: str) -> bool:
    """Return whether `key` names a PDF page or a region of one."""
    return PAGE in key


def get_page_index(key: str) -> int:
    return int(key.partition(PAGE)[2])


def list_contents(key: str, data: bytes) -> Contents:
    if check_attachment(data):
        selection = recordings.select_frames(data)
        notes = recordings.describe_unread_content(data)
        if not selection.is_complete:
            notes.insert(0, recordings.THINNED_NOTE)
        return Contents([f"{key}{FRAME}{time}" for time in selection.timestamps], notes)
    if pdf.is_pdf(data):
        return _list_pdf_contents(key, data)
    return Contents([key], describe_unread_content(data))


def _list_pdf_contents(key: str, data: bytes) -> Contents:
    try:
        page_count = pdf.count_pages(data)
    except PdfiumError:
        raise UnusablePicture(DAMAGED_PDF) from None
    notes = []
    if page_count > pdf.MAX_PAGES:
        notes.append(f"only the first {pdf.MAX_PAGES} of a PDF's {page_count:,} pages were read")
    # A page that fails to load gets its own note when it is rendered.
    with suppress(PdfiumError):
        if pdf.has_unrendered_content(data):
            notes.append("a PDF has comments, embedded files or a dynamic form that were not read")
    page_keys = [f"{key}{PAGE}{index}" for index in range(min(page_count, pdf.MAX_PAGES))]
    return Contents(page_keys, notes)


def picture_at(key: str, read_file: ReadPicture) -> bytes:
    if "@" not in key:
        return read_file(key)
    parent_key, kind, location = re.split("(@[a-z]+)(?=[^@]*$)", key)
    data = picture_at(parent_key, read_file)
    if kind == CROP:
        left, top, right, bottom = map(int, location.split("_"))
        image = load_picture(data).crop((left, top, right, bottom))
    elif kind == FRAME:
        image = recordings.frame_at(data, int(location))
    else:
        try:
            image = pdf.render_page(data, int(location))
        except (PdfiumError, ValueError):
            raise UnusablePicture(DAMAGED_PDF) from None
    buffer = io.BytesIO()
    image.save(buffer, "BMP")
    return buffer.getvalue()
