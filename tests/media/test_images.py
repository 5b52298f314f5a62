import numpy as np
import pytest
from PIL import Image

from mmic.dataset.demo.drawing import scene
from mmic.media.images import UnusablePicture, check_picture, load_picture
from tests.making import encoded

PICTURE = scene(1, garish=False)


def difference(picture, expected=PICTURE):
    assert picture.mode == "RGB"
    assert picture.width / picture.height == pytest.approx(expected.width / expected.height, 0.01)
    return np.abs(np.asarray(picture.resize(expected.size), float) - np.asarray(expected)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "PDF"])
def test_each_format_gives_the_same_picture(format):
    assert difference(load_picture(encoded(PICTURE, format))) < 5


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG", "HEIF"])
def test_a_rotated_photo_is_turned_upright_once(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = PICTURE.transpose(Image.Transpose.ROTATE_90)
    assert difference(load_picture(encoded(sideways, format, exif=exif.tobytes()))) < 5


def test_cmyk_is_not_inverted():
    assert difference(load_picture(encoded(PICTURE.convert("CMYK"), "JPEG"))) < 5


def test_sixteen_bit_grey_is_scaled_not_clipped():
    grey = PICTURE.convert("L")
    deep = Image.fromarray(np.asarray(grey, np.uint16) * 257)
    assert difference(load_picture(encoded(deep)), grey.convert("RGB")) < 1


def test_transparency_shows_white():
    clear = Image.new("RGBA", (4, 4), (0, 0, 0, 0))
    assert load_picture(encoded(clear)).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PDF"])
def test_the_first_frame_or_page_is_used(format):
    data = encoded(PICTURE, format, save_all=True, append_images=[scene(2, garish=True)])
    assert difference(load_picture(data)) < 8


def test_a_slightly_truncated_jpeg_is_used_but_not_half_of_one():
    data = encoded(PICTURE, "JPEG")
    assert difference(load_picture(data[:-200])) < 5
    with pytest.raises(UnusablePicture, match="damaged"):
        load_picture(data[: len(data) // 2])


@pytest.mark.parametrize(
    "data", [b"", b"<html>", b"%PDF-1.4 torn", encoded(PICTURE)[:500]], ids=len
)
def test_a_broken_file_is_unusable_and_never_black(data):
    with pytest.raises(UnusablePicture):
        load_picture(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_large_pictures_are_ordinary_and_huge_ones_refused_from_the_header():
    assert load_picture(encoded(Image.new("L", (8660, 5774)), "JPEG"), 256).width < 2000
    assert load_picture(encoded(Image.new("1", (1080, 20_000)))).height == 20_000
    with pytest.raises(UnusablePicture, match="over the limit of 150 megapixels"):
        check_picture(encoded(Image.new("1", (13_000, 13_000))))


def test_public_files_look_as_their_index_says(real_data):
    def load(name):
        return load_picture((real_data / "image-formats" / name).read_bytes())

    for name in ("Landscape_3.jpg", "Landscape_6.jpg", "Landscape_8.jpg"):
        assert difference(load(name), load("Landscape_1.jpg")) < 5
    for name in ("hopper_orientation_6.webp", "hopper.avif", "hopper.heif"):
        assert difference(load(name), load("hopper.png")) < 10
    assert difference(load("iss634.webp"), load("iss634.gif")) < 10
    assert load("arrow.heic").size == (3024, 4032)
    assert load("L_16__128x128.png").getpixel((64, 64))[0] == pytest.approx(128, abs=10)
    assert np.median(load("pil_sample_cmyk.jpg")) < 60
