"""Checking that a ruled post shows everything that a post with the same text shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mmic.files import digest
from mmic.media import pdf
from mmic.media.attachments import file_key, get_page_index, is_page_key
from mmic.media.images import ReadPicture, UnusablePicture, load_picture
from mmic.media.qr_codes import QrCodes, decode_qr_codes

PAGES = "the PDF's pages"
PHOTOS = "the pictures"
QR_CODE = "the QR code"
RECORDING = "the recording"
UNREAD_CONTENT = "an attachment that was not read in full"


@dataclass(frozen=True)
class PostMedia:
    """A post's attachments. Pages are rendered and QR codes decoded only when compared."""

    post: dict[Any, Any]
    scan_rows: pd.DataFrame
    read: ReadPicture

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.post.get("attachments", map(file_key, self.post["images"])))

    @cached_property
    def recordings(self) -> frozenset[str]:
        return frozenset(key for key in self.files if self.scan_rows.at[key, "recording"])

    @cached_property
    def incomplete_files(self) -> frozenset[str]:
        return frozenset(key for key in self.files if self.scan_rows.at[key, "note"])

    @cached_property
    def pdf_files(self) -> frozenset[str]:
        return frozenset(key for key in self.files if is_page_key(self.scan_rows.at[key, "parts"]))

    @cached_property
    def rendered_pdfs(self) -> frozenset[tuple[str, ...]]:
        """For each PDF, a digest of the pixels and link targets of each page."""
        return frozenset(
            tuple(map(self._hash_page, self.scan_rows.at[key, "parts"].split()))
            for key in self.pdf_files
        )

    @cached_property
    def qr_codes(self) -> dict[str, QrCodes]:
        return {key: decode_qr_codes(load_picture(self.read(key))) for key in self.post["images"]}

    def _hash_page(self, key: str) -> str:
        links = pdf.extract_link_targets(self.read(file_key(key)), get_page_index(key))
        return digest(b"\0".join([self.read(key), *links]))


def find_uncovered_content(query: PostMedia, ruled: PostMedia) -> str:
    """Name what keeps `ruled` from covering `query`, or return "" if nothing does.

    The two posts have the same text and, outside PDFs, the same photographs. `RECORDING` is
    returned only if a recording is the sole difference.
    """
    if query.files == ruled.files:
        return ""
    if (query.incomplete_files - ruled.files) or (ruled.incomplete_files - query.files):
        return UNREAD_CONTENT
    try:
        if query.pdf_files:
            if query.pdf_files != ruled.pdf_files and query.rendered_pdfs != ruled.rendered_pdfs:
                return PAGES
        elif any(map(is_page_key, ruled.post["photos"])):
            return PHOTOS
        if _has_other_qr_code(query, ruled):
            return QR_CODE
    except (UnusablePicture, RuntimeError):  # PDFium raises RuntimeError for a damaged page
        return UNREAD_CONTENT
    if query.recordings - ruled.files:
        return RECORDING
    return ""


def _has_other_qr_code(query: PostMedia, ruled: PostMedia) -> bool:
    unseen_keys = [
        key
        for key in query.post["images"]
        if not is_page_key(key) and file_key(key) not in ruled.files
    ]
    if not unseen_keys:
        return False
    results = [query.qr_codes[key] for key in unseen_keys]
    if any(result.has_undecodable for result in results):
        return True
    payloads = {payload for result in results for payload in result.payloads}
    if not payloads:
        return False
    return bool(payloads.difference(*(result.payloads for result in ruled.qr_codes.values())))
