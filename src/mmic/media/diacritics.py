"""Tshivenḓa's ḓ ḽ ṋ ṱ and ṅ, which the OCR's alphabet lacks.

Their marks are found by shape and painted out, the plain letters are read, and the marks put back.
"""

import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

CIRCUMFLEX_BELOW, DOT_ABOVE = "\u032d", "\u0307"
BEARERS = {CIRCUMFLEX_BELOW: "dlntDLNT", DOT_ABOVE: "nN"}
HEIGHT = 64  # of the copy in which marks are sought
REACH = 0.25  # of the line's height: how far from its mark the recogniser may place a letter

Letters = list[tuple[str, float]]  # each character, and how many pixels along the line it is


class Mark(NamedTuple):
    accent: str
    left: float
    top: float
    right: float
    bottom: float


def read_with_marks(line: np.ndarray, recognise: Callable[[np.ndarray], Letters]) -> str:
    marks = _find_marks(line)
    while True:
        letters = recognise(_without(line, marks))
        bearers = {mark: _bearer(mark, letters, REACH * len(line)) for mark in marks}
        if None not in bearers.values():
            break
        marks = [mark for mark in marks if bearers[mark] is not None]  # the others were no marks
    accents = {place: mark.accent for mark, place in bearers.items()}
    text = "".join(letter + accents.get(place, "") for place, (letter, _) in enumerate(letters))
    return unicodedata.normalize("NFC", text)


def _bearer(mark: Mark, letters: Letters, reach: float) -> int | None:
    middle = (mark.left + mark.right) / 2
    distances = {
        place: abs(x - middle)
        for place, (letter, x) in enumerate(letters)
        if letter in BEARERS[mark.accent] and abs(x - middle) <= reach
    }
    return min(distances, key=distances.__getitem__, default=None)


def _without(line: np.ndarray, marks: list[Mark]) -> np.ndarray:
    line = line.copy()
    for _, left, top, right, bottom in marks:
        area = slice(round(top), round(bottom) + 1), slice(max(int(left) - 1, 0), int(right) + 2)
        line[area] = np.median(line[[0, -1]], axis=(0, 1))
    return line


def _find_marks(line: np.ndarray) -> list[Mark]:
    scale = HEIGHT / len(line)
    grey = cv2.cvtColor(line, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, (max(round(grey.shape[1] * scale), 1), HEIGHT))
    light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1].astype(bool)
    ink = light if light[[0, -1]].mean() < 0.5 else ~light
    rows = ink.sum(axis=1)
    body = np.flatnonzero(rows > 0.4 * rows.max())  # from the top of an x to the baseline
    if len(body) < HEIGHT / 8:
        return []
    top, baseline = int(body[0]), int(body[-1]) + 1
    found = [*_circumflexes(ink, top, baseline), *_dots(ink, top, baseline)]
    return [Mark(accent, *(edge / scale for edge in box)) for accent, *box in found]


def _shapes(ink: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    if ink.size:
        boxes = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2]
        yield from boxes[1:, :4].tolist()


def _circumflexes(ink: np.ndarray, top: int, baseline: int) -> Iterator[Mark]:
    """Two legs under one peak. The tail of a g or a y is the other way up."""
    size, start = baseline - top, baseline + 1
    for x, y, width, height in _shapes(ink[start:]):
        if y < 0.45 * size and 0.35 * size < width < 1.3 * size and 0.12 * size < height < size:
            shape = ink[start + y : start + y + height, x : x + width]
            thirds = np.array_split(shape, 3, axis=1)
            left, peak, right = (np.nonzero(third)[0].mean() for third in thirds)
            if min(left, right) - peak > 0.1 * height:
                yield Mark(CIRCUMFLEX_BELOW, x, start + y, x + width, start + y + height)


def _dots(ink: np.ndarray, top: int, baseline: int) -> Iterator[Mark]:
    """A dot over an arch. The dot of an i is over a stem."""
    size = baseline - top
    for x, y, width, height in _shapes(ink):
        small = min(width, height) > 0.1 * size and max(width, height) < 0.45 * size
        if small and top - 0.7 * size < y + height <= top and 0.6 < width / height < 1.6:
            under = ink[top:baseline, x + width // 2]
            if under.any() and not under[-size // 4 :].any():
                yield Mark(DOT_ABOVE, x, y - 1, x + width, y + height - 1)
