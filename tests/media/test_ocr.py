import textwrap
from difflib import SequenceMatcher

import pytest
from PIL import Image, ImageDraw, ImageFont

from mmic.dataset.demo.drawing import scene, screenshot
from mmic.media.ocr import SEARCH_SCALE, STRIP, read_text
from mmic.media.screenshots import screenshot_message
from mmic.media.text import clean_text

MESSAGE = "Boiled onion water cures diabetes in three days, and doctors are hiding it"


@pytest.mark.parametrize("seed", [0, 1, 5], ids=["light", "coloured", "dark"])
def test_the_message_is_read_without_the_apps_furniture(seed):
    read = screenshot_message(read_text(screenshot(MESSAGE, seed)))
    assert clean_text(read) == clean_text(MESSAGE)


def test_each_line_of_a_tall_screenshot_is_read_once():
    seam = round(STRIP / SEARCH_SCALE)
    picture = Image.new("RGB", (360, 2 * seam + 200), "white")
    lines = {20: "top of the chat", seam - 15: "across a seam", 2 * seam + 100: "the very end"}
    for top, line in lines.items():
        ImageDraw.Draw(picture).text((20, top), line, "black", ImageFont.load_default(26))
    assert read_text(picture).split("\n\n") == list(lines.values())


@pytest.mark.parametrize("size", [(1, 1), (5000, 20), (20, 5000)])
def test_an_odd_shape_has_no_text_and_raises_nothing(size):
    assert read_text(Image.new("RGB", size, "grey")) == ""


@pytest.mark.parametrize(
    ("size", "font"),
    [((1170, 2532), 30), ((1920, 1080), 14), ((1366, 3000), 15), ((1280, 2200), 15)],
)
def test_small_print_is_read_on_phones_desktops_and_whole_pages(size, font):
    page = Image.new("RGB", size, "white")
    draw, lines = ImageDraw.Draw(page), [MESSAGE, "Tell everyone before it is taken down"]
    draw.rectangle((0, 0, size[0], 80), "#224466")
    draw.multiline_text((30, 200), "\n".join(lines), "#333333", ImageFont.load_default(font))
    assert SequenceMatcher(None, read_text(page), "\n".join(lines)).ratio() > 0.97


def test_a_photograph_is_read_if_it_has_a_caption():
    photo = scene(1, garish=False).resize((2000, 1500))
    assert read_text(photo, photograph=True) == ""
    ImageDraw.Draw(photo).text((60, 1300), MESSAGE, "white", ImageFont.load_default(40))
    assert clean_text(read_text(photo, photograph=True)) == clean_text(MESSAGE)


def drawn(text, size, ink="black", paper="white"):
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:
        pytest.skip("DejaVu Sans is not installed")
    picture = Image.new("RGB", (22 * size, 9 * size), paper)
    ImageDraw.Draw(picture).multiline_text((20, 20), textwrap.fill(text, 32), ink, font, spacing=10)
    return picture


@pytest.mark.parametrize("look", [(20,), (34, "white", "#202c33")], ids=["small", "dark"])
@pytest.mark.parametrize(
    "text",
    [
        "Ḓuvha ḽa khetho ḽo ṱuwa, vhaṅwe vha ḓo ḓa ṋamusi ngei Ṱhohoyanḓou",
        "Die reën in België het sê môre, en Sepedi e na le š",
        "Nineteen tiny jellyfish, in_line, kept dying (quietly) again",
    ],
    ids=["Tshivenda", "other accents", "none"],
)
def test_letters_keep_their_marks_and_gain_none(text, look):
    assert read_text(drawn(text, *look)).split() == text.split()


def test_a_time_that_ends_a_sentence_is_kept_and_the_bubbles_own_time_is_not():
    message = "Stations will now close early, at 19:00"
    picture = screenshot(message.replace(" at ", " at" + " " * 8), 0)
    ImageDraw.Draw(picture).text((390, 215), "10:02", "black", ImageFont.load_default(16))
    assert screenshot_message(read_text(picture)).split() == message.split()


def test_empty_stretches_are_skipped_and_lines_keep_their_places():
    screen = Image.new("RGB", (1170, 2532), "#0b141a")
    lines = {40: "top of the chat", 1200: "in the middle", 1260: "and just under it", 2450: "end"}
    for top, line in lines.items():
        ImageDraw.Draw(screen).text((40, top), line, "#8696a0", ImageFont.load_default(44))
    assert read_text(screen) == "top of the chat\n\nin the middle\nand just under it\n\nend"
