"""Extracting the text that a reader sees on a PDF page.

A text layer can be covered, invisible, or mapped to other characters than its glyphs show, so the
rendered page is read by OCR. A line of the text layer replaces the OCR result only where the two
agree, which restores the spacing, accents and punctuation that OCR loses.
"""

import unicodedata
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from PIL import Image

from mmic.media import ocr, pdf
from mmic.media.pdf import Box, TextLine

CACHE_KEY = {"pdf_text": 1}
LINE_HEIGHT = 40  # pixels, at which a single line is rendered for recognition
MAX_LINE_WIDTH = 4000  # pixels
MAX_ZOOM = 40
MAX_ZOOMED_LINES = 200  # per page
MIN_CONTRAST = 24  # grey levels; fainter text is not visible
UNREADABLE_TEXT_NOTE = "a PDF page has text that could not be read"
HOMOGLYPHS = str.maketrans("I|1O‘’“”–—", "lll0''\"\"--")


@dataclass(frozen=True)
class PageText:
    text: str
    note: str


def read_page(data: bytes, page_index: int, image: Image.Image) -> PageText:
    """Return the visible text of the page that `image` is the rendering of."""
    layer = pdf.extract_text_layer(data, page_index)
    if not layer or _is_sideways(layer):
        return PageText(ocr.read_text(image), "")
    layer = _order_for_reading(layer)
    ocr_lines = _detect_visible_lines(image)
    positions: dict[TextLine, int] = {}
    zoom_count = 0
    note = ""
    for index, declared in enumerate(layer):
        overlapping = [line for line in ocr_lines if _is_same_row(line.box, declared.box)]
        overlapping.sort(key=lambda line: line.box.left)
        visible_text = "".join(line.text for line in overlapping)
        if not _is_same_text(visible_text, declared.text):
            # The union is read, so that a match cannot discard text drawn next to the line.
            box = reduce(Box.merge, [line.box for line in overlapping], declared.box)
            if not _has_contrast(_crop_pixels(image, box)):
                continue
            zoom_count += 1
            zoomed_text = ""
            if zoom_count <= MAX_ZOOMED_LINES:
                zoomed_text = _read_region(data, page_index, box)
            if _is_same_text(zoomed_text, declared.text) or not overlapping:
                visible_text = zoomed_text
        if _is_same_text(visible_text, declared.text):
            ocr_lines = [line for line in ocr_lines if line not in overlapping]
            positions[declared] = index
        elif overlapping:
            positions.update(dict.fromkeys(overlapping, index))
            ocr_lines = [line for line in ocr_lines if line not in overlapping]
        elif visible_text:
            positions[TextLine(visible_text, declared.box)] = index
        elif any(character.isalnum() for character in declared.text):
            note = UNREADABLE_TEXT_NOTE
        # Text that is drawn twice, as for a bold effect, is visible once.
        if declared in positions and _is_repeated(declared, positions):
            del positions[declared]
    for line in ocr_lines:
        positions[line] = _find_preceding_index(line, layer)
    ordered_lines = sorted(positions, key=positions.__getitem__)
    return PageText("\n".join(line.text for line in ordered_lines), note)


def _is_sideways(layer: list[TextLine]) -> bool:
    return sum(line.box.height for line in layer) > sum(line.box.width for line in layer)


def _order_for_reading(layer: list[TextLine]) -> list[TextLine]:
    """Keep the layer's order, which follows columns, unless it runs up within a column."""
    for previous, line in pairwise(layer):
        is_above = line.box.bottom <= previous.box.top
        if is_above and line.box.left < previous.box.right:
            return sorted(layer, key=lambda line: (line.box.top, line.box.left))
    return layer


def _detect_visible_lines(image: Image.Image) -> list[TextLine]:
    lines = []
    for line in ocr.read_lines(image):
        if line.text and _has_contrast(line.pixels):
            corners = [*line.box.min(axis=0).tolist(), *line.box.max(axis=0).tolist()]
            lines.append(TextLine(line.text, Box(*corners)))
    return lines


def _is_same_row(box: Box, other: Box) -> bool:
    """Return whether the boxes overlap by half of the smaller height and are of similar height."""
    common = box.intersect(other)
    heights = sorted([box.height, other.height])
    return common.width > 0 and common.height > heights[0] / 2 and heights[1] < 4 * heights[0]


def _is_repeated(line: TextLine, lines: dict[TextLine, int]) -> bool:
    return any(
        other is not line and other.text == line.text and _is_same_row(other.box, line.box)
        for other in lines
    )


def _is_same_text(visible_text: str, declared_text: str) -> bool:
    return bool(visible_text) and _normalize_glyphs(visible_text) == _normalize_glyphs(
        declared_text
    )


def _normalize_glyphs(text: str) -> str:
    """Remove the distinctions that OCR does not make reliably: spaces, accents and homoglyphs."""
    characters = unicodedata.normalize("NFKD", text).translate(HOMOGLYPHS)
    return "".join(
        character
        for character in characters
        if not (character.isspace() or unicodedata.combining(character))
    )


def _crop_pixels(image: Image.Image, box: Box) -> np.ndarray:
    box = box.pad(1).intersect(Box(0, 0, image.width, image.height))
    return np.asarray(image.crop((box.left, box.top, box.right, box.bottom)))


def _has_contrast(pixels: np.ndarray) -> bool:
    return bool(pixels.size and np.ptp(pixels, axis=(0, 1)).max() >= MIN_CONTRAST)


def _read_region(data: bytes, page_index: int, box: Box) -> str:
    """Render one line at the recogniser's resolution, which also makes small print legible."""
    box = box.pad(max(box.height / 5, 1))
    zoom = min(LINE_HEIGHT / box.height, MAX_LINE_WIDTH / box.width, MAX_ZOOM)
    try:
        image = pdf.render_region(data, page_index, box, zoom)
    except ValueError:  # the region is less than one pixel wide or high
        return ""
    return ocr.read_line(np.asarray(image))


def _find_preceding_index(line: TextLine, layer: list[TextLine]) -> int:
    """Return the index of the lowest line of `layer` that starts above the middle of `line`."""
    middle = (line.box.top + line.box.bottom) / 2
    candidates = [(other.box.top, index) for index, other in enumerate(layer)]
    return max((item for item in candidates if item[0] < middle), default=(0, -1))[1]
