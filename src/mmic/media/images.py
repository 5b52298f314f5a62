"""The one loader that turns a file's bytes into an upright RGB picture."""

import io
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from mmic.media import pdf

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 100_000_000
LIGHT = 200  # a grey level
MAX_LOST_ROWS = 0.25  # of a JPEG whose end is missing
# Named, because some of Pillow's other readers hand the file to an outside program.
DECODERS = ["JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF"]

ReadPicture = Callable[[str], bytes]  # from a picture's key to its file's bytes


class UnusablePicture(Exception):
    """The message completes "The attachment is …"."""


class NoPicture(UnusablePicture):
    pass


def load_picture(data: bytes, at_least: int | None = None) -> Image.Image:
    """Decode a picture. With `at_least`, a large JPEG is decoded at a size nearer to that."""
    try:
        picture = _open(data)
        if at_least:
            picture.draft("RGB", (at_least, at_least))
        return _as_rgb(ImageOps.exif_transpose(picture))
    except UnusablePicture:
        raise
    except Exception as error:  # each decoder has its own ways to fail on a damaged file
        raise UnusablePicture("a damaged picture") from error


def check_picture(data: bytes) -> None:
    """Raise unless the header is that of a picture within the limits. Decodes no image file."""
    if not pdf.is_pdf(data):
        _open_image(data)


def _open(data: bytes) -> Image.Image:
    if pdf.is_pdf(data):
        return pdf.render_page(data, 0)
    if _is_unterminated_jpeg(data):
        return _cut_short_jpeg(data)
    return _open_image(data)


def _is_unterminated_jpeg(data: bytes) -> bool:
    return data.startswith(b"\xff\xd8") and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")


def describe_unread_content(data: bytes) -> list[str]:
    """Return a note for each part of an image file that `load_picture` does not decode."""
    if _is_unterminated_jpeg(data):
        last_row = np.asarray(load_picture(data).convert("L"))[-1]
        return ["the end of an image file is missing"] if last_row[-1] == 128 else []
    if _has_further_frames(_open_image(data)):
        return ["only the first frame or page of an image was read"]
    return []


def _has_further_frames(image: Image.Image) -> bool:
    # A camera's JPEG may carry a preview, a depth map or a gain map, which no viewer displays.
    if image.format == "MPO":
        return False
    try:
        return bool(getattr(image, "is_animated", False))
    except Exception:  # each decoder has its own errors for a damaged second frame
        return True


@cache
def _prepare_pillow() -> None:
    pillow_heif.register_heif_opener()
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is the limit


def _open_image(data: bytes) -> Image.Image:
    _prepare_pillow()
    too_large = UnusablePicture(f"over the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        picture = Image.open(io.BytesIO(data), formats=DECODERS)
    except Image.DecompressionBombError:
        raise too_large from None
    except (UnidentifiedImageError, OSError, ValueError):
        raise NoPicture("not a picture") from None
    if picture.width * picture.height > MAX_PIXELS:
        raise too_large
    return picture


def _cut_short_jpeg(data: bytes) -> Image.Image:
    """Given an end marker, the decoder paints what is missing mid-grey, which can be measured."""
    picture = _open_image(data + b"\xff\xd9")
    grey = np.asarray(picture.convert("L")) == 128
    if grey.all(axis=1).mean() > MAX_LOST_ROWS:
        raise UnusablePicture("a damaged picture")
    return picture


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, _paper(picture)), picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _paper(picture: Image.Image) -> str:
    """Light words on a clear ground would vanish on white."""
    ink = picture.convert("L").histogram(picture.getchannel("A").point(lambda a: 255 * (a > 127)))
    is_sparse = sum(ink) < picture.width * picture.height / 2
    return "black" if is_sparse and sum(ink[LIGHT:]) > 0.9 * sum(ink) else "white"
