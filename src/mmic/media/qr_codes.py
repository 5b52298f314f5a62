"""Decoding the QR codes in an image."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

MAX_PIXELS = 12_000_000
MAX_UPSCALED_PIXELS = 3_000_000


@dataclass(frozen=True)
class QrCodes:
    payloads: frozenset[str]
    has_undecodable: bool


def decode_qr_codes(image: Image.Image) -> QrCodes:
    """Find dark-on-light and light-on-dark codes in `image`."""
    pixels = np.asarray(image.convert("L"))
    scales = [min(1.0, (MAX_PIXELS / pixels.size) ** 0.5)]
    if pixels.size <= MAX_UPSCALED_PIXELS:
        scales.append(2.0)  # the detector misses codes with modules of two or three pixels
    detector = cv2.QRCodeDetectorAruco()
    payloads: set[str] = set()
    detected_count = 0
    for scale in scales:
        resized = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        for variant in (resized, 255 - resized):
            try:
                results = detector.detectAndDecodeMulti(variant)[1]
            except (cv2.error, UnicodeDecodeError):
                results = [""]
            detected_count = max(detected_count, len(set(results)))
            payloads.update(filter(None, results))
    return QrCodes(frozenset(payloads), has_undecodable=detected_count > len(payloads))
