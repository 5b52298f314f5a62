"""Reading the text in a picture, on this machine."""

import threading
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from mmic.media.diacritics import Letters, read_with_marks
from mmic.parallel import in_threads
from mmic.startup import set_library_switches

# Lines are found in a copy of this width, whose cost grows with its area, and read at full size.
PHONE_WIDTH = 540
WIDE_WIDTH = 960  # desktop screenshots and pages have smaller print for their width
SEARCH_SCALE = 0.75  # at most: print that is large enough to be read is still found at this scale
GLANCE = 2 / 3  # of that size, for a first look at a photograph
LAPTOP_WIDTHS = (1280, 1366)  # a tall picture of these, or wider, may be a whole web page
READING_SIDE = 1280  # a photograph need not be decoded any larger
STRIP, MARGIN = 1200, 112  # in the copy
MAX_STRIPS = 24
SIDE = 320  # the detector enlarges a picture until its shorter side is this; by default to 736
FAINT, CLEARANCE = 8, 32  # a change of shade that is no ink; the rows that stay around any ink
MIN_CONFIDENCE, SURELY_UPRIGHT = 0.7, 0.9

_loading = threading.Lock()


class Line(NamedTuple):
    box: np.ndarray
    pixels: np.ndarray
    text: str
    confidence: float


@cache
def recipe() -> dict[str, Any]:
    return {"rapidocr": version("rapidocr"), "preprocessing": 4}


def read_text(picture: Image.Image, photograph: bool = False) -> str:
    """The lines of text, top to bottom, with an empty one between paragraphs.

    A photograph is read only if a glance finds some.
    """
    lines = read_lines(picture, photograph)
    if angle := _turn(lines):
        lines = read_lines(picture.rotate(angle, expand=True), photograph)
    text, above = "", None
    for box, _, words, _ in lines:
        if words:
            text += ("\n" if above is not None and _continues(above, box) else "\n\n") + words
            above = box
    return text.strip()


def read_line(pixels: np.ndarray) -> str:
    """Recognise the text in `pixels`, an RGB crop of one line."""
    return read_with_marks(pixels, lambda crop: _recognise(crop, [])).strip()


def read_lines(picture: Image.Image, photograph: bool = False) -> list[Line]:
    """Detect and recognise the lines of an upright image."""

    def read(found: tuple[np.ndarray, np.ndarray]) -> Line:
        confidences: list[float] = []
        words = read_with_marks(found[1], lambda pixels: _recognise(pixels, confidences))
        return Line(*found, words.strip(), confidences[-1])

    width = PHONE_WIDTH if _from_phone(*picture.size) else WIDE_WIDTH
    scale = min(SEARCH_SCALE, width / picture.width, STRIP * MAX_STRIPS / picture.height)
    return list(in_threads(read, _lines(picture, scale, photograph)))


def _turn(lines: list[Line]) -> int:
    """The degrees anticlockwise that set the longest lines upright. A tall one arrives turned."""
    longest = sorted(lines, key=lambda line: -line.pixels.shape[1])[:3]
    if not longest:
        return 0
    across, down = np.sum([np.ptp(line.box, axis=0) for line in longest], axis=0)
    upright, flipped = np.mean([line.confidence for line in longest]), list[float]()
    for line in longest if upright < SURELY_UPRIGHT else []:
        _recognise(line.pixels[::-1, ::-1], flipped)
    is_flipped = bool(flipped) and np.mean(flipped) > max(upright + 0.1, MIN_CONFIDENCE)
    is_sideways = down > across and (is_flipped or upright > MIN_CONFIDENCE)
    return int(90 * is_sideways + 180 * is_flipped)


def _continues(above: np.ndarray, box: np.ndarray) -> bool:
    """Whether a line is level with another and close, or under it with the same edge or centre."""
    (left, top), (right, bottom) = above.min(axis=0), above.max(axis=0)
    (start, upper), (end, _) = box.min(axis=0), box.max(axis=0)
    height = bottom - top
    aligned = min(abs(start - left), abs(start + end - left - right) / 2) < height
    beside = abs(upper - top) < height / 5 and start - right < height
    return bool(beside or (aligned and upper - bottom < height))


def _from_phone(width: int, height: int) -> bool:
    return height > 1.5 * width and width < max(LAPTOP_WIDTHS) and width not in LAPTOP_WIDTHS


def _lines(
    picture: Image.Image, scale: float, photograph: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each line's corners and pixels. Strips overlap, and its middle says which one it is in."""
    rows, margin = round(STRIP / scale), round(MARGIN / scale)
    for top in range(0, picture.height, rows):
        start, end = max(top - margin, 0), min(top + rows + margin, picture.height)
        # Cropping past the edge pads, which keeps a thin picture from being enlarged hugely.
        strip = picture.crop((0, start, max(picture.width, SIDE), max(end, start + SIDE)))
        can_shrink = min(strip.size) * scale > SIDE
        if photograph and can_shrink and not len(_boxes(strip, GLANCE * scale)):
            continue
        boxes = [box for box in _boxes(strip, scale) if 0 <= start - top + box[:, 1].mean() < rows]
        crops = _engine().crop_text_regions(np.asarray(strip), boxes)
        yield from zip((box + np.array([0, start]) for box in boxes), crops, strict=True)


def _boxes(picture: Image.Image, scale: float) -> np.ndarray:
    """The corners of each line, found in a smaller copy."""
    scale = max(scale, SIDE / min(picture.size))
    small = picture.resize([round(side * scale) for side in picture.size], reducing_gap=2)
    rows = _rows_in_use(pixels := np.asarray(small))
    if (boxes := getattr(_engine()(Image.fromarray(pixels[rows])), "boxes", None)) is None:
        return np.empty(0, np.float32)
    boxes = np.array(boxes, np.float32)
    boxes[..., 1] = np.interp(boxes[..., 1], np.arange(len(rows)), rows)
    return np.asarray(boxes / scale, np.float32)


def _rows_in_use(pixels: np.ndarray) -> np.ndarray:
    """All but the middle of each empty stretch, of which a screen has many."""
    changes = np.abs(np.diff(pixels.astype(np.int16), axis=0, prepend=pixels[:1])).max(axis=(1, 2))
    distances = distance_transform_edt(changes < FAINT)
    return np.flatnonzero(distances <= max(CLEARANCE, np.sort(distances)[:SIDE].max()))


def _recognise(line: np.ndarray, confidences: list[float]) -> Letters:
    found = _engine().recognize_txt([line[..., ::-1]])  # it takes blue first
    confidences.append(found.scores[0])
    if found.scores[0] < MIN_CONFIDENCE:
        return []
    words = found.word_results[0]
    columns = chain.from_iterable(words.word_cols)  # spaces have none
    step = line.shape[1] / words.line_txt_len
    return [(c, 0 if c.isspace() else (next(columns) + 0.5) * step) for c in found.txts[0]]


def _engine() -> Any:
    with _loading:
        return _load_engine()


@cache
def _load_engine() -> Any:
    """Each call uses one thread: pictures and lines in parallel beat threads within them."""
    set_library_switches()
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.use_rec": False,
            "Global.return_word_box": True,
            "Global.log_level": "error",
            "Det.limit_side_len": SIDE,
            "Rec.rec_img_shape": [3, 48, 96],  # a shorter line is padded; by default to 320
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )
