"""A ruling carries over only to a post whose visible content it covers."""

import io

import cv2
import pandas as pd
import pyarrow as pa
import pypdfium2
import pytest
from PIL import Image

from mmic.dataset.demo.drawing import screenshot
from mmic.features.store import Store
from mmic.files import digest
from mmic.inference.matcher import Matcher
from mmic.matching import coverage, scan
from mmic.media import ocr
from mmic.media.qr_codes import decode_qr_codes
from tests.documents import GENUINE_LINE, HEADING, NOTICE, build_pdf
from tests.making import encoded, notice, photograph, posts_of
from tests.recording import recording

MESSAGE = "Scan this code to pay your traffic fine"


def predict_post(row, *ruled_rows):
    matcher = Matcher(None)
    matcher.rulings = matcher.decode(posts_of([{"label": 0} | ruled for ruled in ruled_rows]))
    decoded = matcher.decode(posts_of([row]))
    matches = matcher.match(decoded)
    result = matcher.decide(decoded, matcher.assess(decoded), matches)
    return result.assign(differences=matches["differences"]).iloc[0]


def assert_cleared(result):
    assert result["label"] == "not misinformation"
    assert not result["needs_review"]


def assert_reviewed(result, differences):
    assert result["label"] == ""
    assert "not the same" in result["reason"]
    assert result["differences"] == differences


def draw_qr_screenshot(payload, module_size=4):
    image = Image.new("RGB", (600, 420), "#2a2a2a")
    image.paste(notice(MESSAGE))
    code = Image.fromarray(cv2.QRCodeEncoder.create().encode(payload))
    size = code.width * module_size
    image.paste(code.resize((size, size), Image.Resampling.NEAREST), (200, 220))
    return image


def test_annotated_notice_takes_no_ruling(real_data):
    directory = real_data / "reported-0.3"
    row = {"images": [directory / "notice-annotated.pdf"]}
    result = predict_post(row, {"images": [directory / "notice.pdf"]})
    assert "9999 8888 7777" in result["image_text"]
    assert "1111" not in result["image_text"]
    assert result["label"] == ""
    assert "not the same" in result["reason"]


@pytest.mark.parametrize(
    "data", [build_pdf(), encoded(photograph(0), "PDF")], ids=["text", "photo"]
)
def test_resaved_pdf_takes_the_ruling(data):
    buffer = io.BytesIO()
    with pypdfium2.PdfDocument(data) as document:
        document.save(buffer, version=16)
    assert buffer.getvalue() != data
    assert_cleared(predict_post({"images": [buffer.getvalue()]}, {"images": [data]}))


LINK = "<</Subtype/Link/Rect[45 192 500 218]/Border[0 0 0]/A<</S/URI/URI(https://pay.example)>>>>"
ALTERED_PDFS = {
    "strike-through": build_pdf(NOTICE + "0.3 w 50 205 m 90 205 l S"),
    "link": build_pdf(page="/Annots[6 0 R]", objects=[LINK]),
}


@pytest.mark.parametrize("alteration", ALTERED_PDFS)
def test_altered_pdf_with_the_same_text_takes_no_ruling(alteration):
    result = predict_post({"images": [ALTERED_PDFS[alteration]]}, {"images": [build_pdf()]})
    assert_reviewed(result, coverage.PAGES)


def test_earlier_covering_ruling_is_found():
    ruled_rows = [{"images": [build_pdf()]}, {"images": [ALTERED_PDFS["link"]]}]
    assert_cleared(predict_post({"images": [build_pdf(catalog="/Lang(en)")]}, *ruled_rows))


def test_ruled_pdf_covers_typed_copy_but_not_the_reverse():
    typed = {"text": f"{HEADING} {GENUINE_LINE}"}
    assert_cleared(predict_post(typed, {"images": [build_pdf()]}))
    assert_reviewed(predict_post({"images": [build_pdf()]}, typed), coverage.PAGES)


def test_screenshot_takes_the_ruling_only_with_the_same_qr_code():
    genuine = draw_qr_screenshot("https://fines.example/1")
    forged = {"images": [encoded(draw_qr_screenshot("https://fines.example/2"))]}
    ruled = {"images": [encoded(genuine)]}
    assert_cleared(predict_post({"images": [encoded(genuine, "JPEG")]}, ruled))
    assert_cleared(predict_post({"text": MESSAGE}, ruled))
    assert_reviewed(predict_post(forged, ruled), coverage.QR_CODE)
    assert_reviewed(predict_post(forged, {"text": MESSAGE}), coverage.QR_CODE)


@pytest.mark.parametrize("module_size", [2, 3, 6])
def test_small_and_inverted_qr_codes_are_decoded(module_size):
    image = draw_qr_screenshot("fine 17", module_size)
    for variant in (image, image.point(lambda level: 255 - level)):
        assert decode_qr_codes(variant).payloads == {"fine 17"}


@pytest.mark.parametrize("theme", range(6))
def test_plain_screenshot_has_no_qr_code(theme):
    result = decode_qr_codes(screenshot(MESSAGE * 4, theme))
    assert not result.payloads
    assert not result.has_undecodable


def test_recording_is_flagged_but_not_cleared_by_other_media():
    video = {"images": [recording(frames=[notice(MESSAGE)], format="mp4")]}
    hoax = {"text": MESSAGE, "label": 1}
    assert_cleared(predict_post(video, video))
    assert_reviewed(predict_post(video, {"text": MESSAGE}), coverage.RECORDING)
    assert_reviewed(predict_post(video, {"text": MESSAGE}, hoax), coverage.RECORDING)
    assert predict_post(video, hoax)["label"] == "misinformation"


def test_animation_is_not_covered_by_its_first_frame():
    data = encoded(notice(MESSAGE), "GIF", save_all=True, append_images=[notice("Or pay cash")])
    assert_reviewed(predict_post({"images": [data]}, {"text": MESSAGE}), coverage.UNREAD_CONTENT)


def test_upgrade_rereads_pdf_and_reuses_ocr_of_images(tmp_path):
    files = [build_pdf(), encoded(notice(MESSAGE))]
    page_key = f"{digest(files[0])}@page0"
    keys = [page_key, digest(files[1])]
    rows = pa.Table.from_pylist([scan.BLANKS | {"key": key, "text": "cached"} for key in keys])
    rows = rows.drop_columns("scan_version")
    Store(tmp_path, "ocr", ocr.recipe()).locate(keys, lambda _: [rows])
    posts = Matcher(None).decode(posts_of([{"images": [data]} for data in files]), cache=tmp_path)
    assert list(posts.posts["image_text"]) == [f"{HEADING}\n{GENUINE_LINE}", "cached"]


def test_stored_table_of_an_earlier_release_loses_only_pdfs_and_recordings():
    parts = {"a": "a@page0", "a@page0": "", "b": "b@frame0", "b@frame0": "", "image": ""}
    rows = pd.DataFrame({"parts": parts})
    assert list(scan.complete(rows).index) == ["image"]
    assert list(scan.complete(rows.assign(scan_version=scan.SCAN_VERSION)).index) == list(parts)
