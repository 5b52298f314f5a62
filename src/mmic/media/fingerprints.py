"""A perceptual hash of each picture, and which pictures look alike."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.fft import dctn

from mmic.media.images import load_picture

BITS = 256
SAME_GRAPHIC = 16  # screenshots of different messages in one app can come within 20
GRAPHIC_FLATNESS = 0.55
PLAIN_SHADES, PLAIN_SHARE = 6, 0.9
BLANK_RANGE = 6  # grey levels


class Fingerprint(NamedTuple):
    hash: str
    graphic: bool  # mostly flat colour, as screenshots and logos are
    plain: bool  # nearly all in a few shades, as cards and logos are and a clear sky is not
    blank: bool


def fingerprint(data: bytes) -> Fingerprint:
    grey = load_picture(data, at_least=256).convert("L")
    waves = dctn(np.asarray(grey.resize((64, 64), Image.Resampling.LANCZOS), float), norm="ortho")
    slow = waves[:16, :16]
    small = np.asarray(grey.resize((128, 128), Image.Resampling.BOX), np.int16)
    flat = (abs(np.diff(small, axis=0))[:, 1:] <= 1) & (abs(np.diff(small, axis=1))[1:] <= 1)
    shades = np.bincount(np.asarray(grey.resize((128, 128), Image.Resampling.NEAREST)).ravel() // 2)
    return Fingerprint(
        hash=np.packbits(slow > np.median(slow)).tobytes().hex(),
        graphic=bool(flat.mean() > GRAPHIC_FLATNESS),
        plain=bool(np.sort(shades)[-PLAIN_SHADES:].sum() > PLAIN_SHARE * shades.sum()),
        blank=bool(np.ptp(small) <= BLANK_RANGE),
    )
