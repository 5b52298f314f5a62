"""Finding the photograph inside a screenshot: texture among an app's flat colours."""

import cv2
import numpy as np
from PIL import Image

WIDTH = 200  # of the copy that is searched
APP_COLOUR = 0.02  # the share of the picture in which a colour lies flat
SMALLEST_WIDTH, SMALLEST_HEIGHT = 0.35, 0.15  # both as shares of the picture's width
LARGEST_AREA = 0.85
FILLED = 0.9


def inset_photograph(picture: Image.Image) -> tuple[int, ...] | None:
    """The left, top, right and bottom of the largest, if there is any."""
    scale = WIDTH / picture.width
    size = WIDTH, min(max(round(picture.height * scale), 2), 40 * WIDTH)
    small = np.asarray(picture.resize(size, Image.Resampling.BOX))
    colours = (small // 8).astype(int) @ [1024, 32, 1]
    contrast = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2)
    flat = np.bincount(colours[contrast == 0], minlength=2**15)
    is_app = (flat > APP_COLOUR * colours.size)[colours]
    # Opening takes out lines of text, and closing fills what a photograph has of an app's colours.
    solid = cv2.morphologyEx((~is_app).astype(np.uint8), cv2.MORPH_OPEN, np.ones((13, 13)))
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((5, 5)))
    shapes = cv2.connectedComponentsWithStats(solid)[2][1:].tolist()
    for x, y, width, height, area in sorted(shapes, key=lambda shape: -shape[4]):
        inside = contrast[y : y + height, x : x + width]
        if (
            width >= SMALLEST_WIDTH * WIDTH
            and height >= SMALLEST_HEIGHT * WIDTH
            and FILLED * inside.size <= area <= LARGEST_AREA * colours.size
            and inside.mean() > 4  # more than a gradient has
            and is_app.sum() > 0.6 * (colours.size - area)
        ):
            scales = [picture.width / size[0], picture.height / size[1]] * 2
            return tuple(np.multiply([x, y, x + width, y + height], scales).astype(int).tolist())
    return None
