"""Rendering a PDF's pages as a viewer does, and listing what the file declares about them."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import pypdfium2
from PIL import Image
from pypdfium2 import raw

MAX_PAGES = 20
WIDTH = 1400
MAX_HEIGHT = 10 * WIDTH
# A viewer shows the content of these annotations on a click. Rendering draws only an icon.
INTERACTIVE_ANNOTATIONS = {
    raw.FPDF_ANNOT_TEXT,
    raw.FPDF_ANNOT_FILEATTACHMENT,
    raw.FPDF_ANNOT_SOUND,
    raw.FPDF_ANNOT_MOVIE,
    raw.FPDF_ANNOT_SCREEN,
    raw.FPDF_ANNOT_RICHMEDIA,
}

_pdfium_lock = threading.Lock()  # PDFium is not thread-safe


@dataclass(frozen=True)
class Box:
    """A rectangle in the pixels of `render_page`'s image."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def merge(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def intersect(self, other: "Box") -> "Box":
        """Return the common area. Its width or height is negative if there is none."""
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def pad(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


@dataclass(frozen=True)
class TextLine:
    text: str
    box: Box


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF")


@contextmanager
def _open_document(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    with _pdfium_lock, pypdfium2.PdfDocument(data) as document:
        # Form fields are drawn only by a form environment. XFA needs a build that runs scripts.
        if document.get_formtype() == raw.FORMTYPE_ACRO_FORM and document.init_forms():
            raw.FPDF_RemoveFormFieldHighlight(document.formenv)
        yield document


def count_pages(data: bytes) -> int:
    with _open_document(data) as document:
        return len(document)


def _compute_scale(page: pypdfium2.PdfPage) -> float:
    return float(min(WIDTH / page.get_width(), MAX_HEIGHT / page.get_height()))


def render_page(data: bytes, page_index: int) -> Image.Image:
    """Render a page's crop box with its annotations and form fields."""
    with _open_document(data) as document:
        page = document[page_index]
        image: Image.Image = page.render(scale=_compute_scale(page)).to_pil().copy()
        return image


def render_region(data: bytes, page_index: int, box: Box, zoom: float) -> Image.Image:
    """Render `box` at `zoom` times the resolution of `render_page`."""
    with _open_document(data) as document:
        page = document[page_index]
        scale = _compute_scale(page)
        margins = [
            box.left / scale,
            page.get_height() - box.bottom / scale,
            page.get_width() - box.right / scale,
            box.top / scale,
        ]
        bitmap = page.render(scale=scale * zoom, crop=[max(margin, 0) for margin in margins])
        image: Image.Image = bitmap.to_pil().convert("RGB")
        return image


def extract_text_layer(data: bytes, page_index: int) -> list[TextLine]:
    """Return the lines that a page declares inside its crop box. They need not be visible."""
    lines = []
    with _open_document(data) as document:
        page = document[page_index]
        text_page = page.get_textpage()
        characters = [_get_character(text_page, index) for index in range(text_page.count_chars())]
        scale = _compute_scale(page)
        page_box = Box(0, 0, page.get_width() * scale, page.get_height() * scale)
        for is_break, run in groupby(enumerate(characters), lambda item: item[1] in "\r\n"):
            indexed_characters = dict(run)
            rectangles = [
                text_page.get_charbox(index)
                for index, character in indexed_characters.items()
                if not character.isspace()
            ]
            if is_break or not rectangles:
                continue
            box = _convert_to_pixels(page, rectangles, page_box).intersect(page_box)
            if box.width > 0 and box.height > 0:
                lines.append(TextLine("".join(indexed_characters.values()).strip(), box))
    return lines


def _get_character(text_page: pypdfium2.PdfTextPage, index: int) -> str:
    character = chr(min(raw.FPDFText_GetUnicode(text_page, index), 0x10FFFF))
    if character.isprintable() or character.isspace():
        return character
    return "\N{REPLACEMENT CHARACTER}"


def _convert_to_pixels(
    page: pypdfium2.PdfPage, rectangles: list[tuple[float, ...]], page_box: Box
) -> Box:
    """Return the bounding box of `rectangles`, after the page's rotation and crop."""
    precision = 16  # PDFium returns whole pixels, and small print is only a few high
    viewport = (0, 0, round(page_box.width * precision), round(page_box.height * precision), 0)
    converter = pypdfium2.PdfPosConv(page, viewport)
    lefts, bottoms, rights, tops = zip(*rectangles, strict=True)
    corners = [
        converter.to_bitmap(min(lefts), min(bottoms)),
        converter.to_bitmap(max(rights), max(tops)),
    ]
    columns = sorted(corner[0] / precision for corner in corners)
    rows = sorted(corner[1] / precision for corner in corners)
    return Box(columns[0], rows[0], columns[1], rows[1])


def has_unrendered_content(data: bytes) -> bool:
    """Return whether the PDF has embedded files, comments, media or a dynamic XFA form."""
    with _open_document(data) as document:
        if document.count_attachments() or document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            return True
        for page_index in range(min(len(document), MAX_PAGES)):
            if _list_annotation_types(document[page_index]) & INTERACTIVE_ANNOTATIONS:
                return True
    return False


def _list_annotation_types(page: pypdfium2.PdfPage) -> set[int]:
    subtypes = set()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtypes.add(raw.FPDFAnnot_GetSubtype(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return subtypes


def extract_link_targets(data: bytes, page_index: int) -> list[bytes]:
    """Return the URIs that a page's links open."""
    targets = []
    with _open_document(data) as document:
        page = document[page_index]
        position = ctypes.c_int(0)
        link = raw.FPDF_LINK()
        while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
            action = raw.FPDFLink_GetAction(link)
            if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
                buffer = ctypes.create_string_buffer(size)
                raw.FPDFAction_GetURIPath(document, action, buffer, size)
                targets.append(buffer.value)
    return sorted(targets)
