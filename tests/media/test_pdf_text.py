"""A PDF's text is what its rendered pages show."""

import pytest

from mmic.inference.matcher import Matcher
from mmic.media import pdf, pdf_text
from tests.documents import (
    FORGED_LINE,
    GENUINE_LINE,
    HEADING,
    NOTICE,
    build_pdf,
    build_stream,
    draw_text,
)
from tests.making import posts_of

RECTANGLE = "/Rect[45 192 500 218]/F 4"
APPEARANCE = build_stream(
    "1 g 0 0 455 26 re f 0 g " + draw_text(FORGED_LINE, 8, x=5),
    "/Subtype/Form/BBox[0 0 455 26]/Resources<</Font<</F1 5 0 R>>>>",
)
FORM_FIELD = f"<</Subtype/Widget/FT/Tx/T(a)/V({FORGED_LINE})/DA(/F1 14 Tf 0 g)/MK<</BG[1]>>"
CHARACTER_MAP = build_stream(
    "begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
    "1 beginbfchar <39> <0035> endbfchar endcmap"
)
FORGED_NOTICE = draw_text(HEADING, 240) + draw_text(FORGED_LINE, 200)
FORGERIES = {
    "annotation": build_pdf(
        page="/Annots[6 0 R]",
        objects=[f"<</Subtype/Stamp{RECTANGLE}/AP<</N 7 0 R>>>>", APPEARANCE],
    ),
    "form field": build_pdf(
        page="/Annots[6 0 R]",
        catalog="/AcroForm<</Fields[6 0 R]/DR<</Font<</F1 5 0 R>>>>>>",
        objects=[f"{FORM_FIELD}{RECTANGLE}>>"],
    ),
    "shape": build_pdf(NOTICE + "q 1 g 45 192 455 26 re f Q " + draw_text(FORGED_LINE, 200)),
    "invisible text": build_pdf(FORGED_NOTICE + draw_text(GENUINE_LINE, 160, "3 Tr")),
    "invisible overlay": build_pdf(FORGED_NOTICE + draw_text(GENUINE_LINE, 200, "3 Tr")),
    "white text": build_pdf(FORGED_NOTICE + draw_text(GENUINE_LINE, 160, "1 g")),
    "almost white text": build_pdf(FORGED_NOTICE + draw_text(GENUINE_LINE, 160, "0.98 g")),
    "crop box": build_pdf(
        FORGED_NOTICE + draw_text(GENUINE_LINE, 40), page="/CropBox[20 100 595 300]"
    ),
    "character map": build_pdf(FORGED_NOTICE, font="/ToUnicode 6 0 R", objects=[CHARACTER_MAP]),
    "drawing order": build_pdf(draw_text(FORGED_LINE, 200) + draw_text(HEADING, 240)),
    "rotated page": build_pdf(FORGED_NOTICE, page="/Rotate 90"),
}


def read_page(data):
    return pdf_text.read_page(data, 0, pdf.render_page(data, 0))


@pytest.mark.parametrize("technique", FORGERIES)
def test_only_visible_text_is_extracted(technique):
    page = read_page(FORGERIES[technique])
    assert "".join(page.text.split()) == "".join((HEADING + FORGED_LINE).split())
    assert page.note == ""


def test_text_layer_supplies_accents_and_column_order():
    lines = ["Môre is die kantoor toe", "Bel ons ná agtuur", "Parking is free", "Bring your card"]
    content = draw_text(lines[0], 240) + draw_text(lines[1], 220)
    content += draw_text(lines[2], 240, x=350) + draw_text(lines[3], 220, x=350)
    assert read_page(build_pdf(content)).text.splitlines() == lines


def test_digit_appended_by_annotation_is_kept():
    appearance = build_stream(
        draw_text("9", 8, x=0), "/Subtype/Form/BBox[0 0 20 26]/Resources<</Font<</F1 5 0 R>>>>"
    )
    data = build_pdf(
        draw_text("4052773", 200),
        page="/Annots[6 0 R]",
        objects=["<</Subtype/Stamp/F 4/Rect[104.5 192 124.5 218]/AP<</N 7 0 R>>>>", appearance],
    )
    assert read_page(data).text == "40527739"


def test_small_print_beyond_zoom_limit_is_noted(monkeypatch):
    monkeypatch.setattr(pdf_text, "MAX_ZOOMED_LINES", 0)
    data = build_pdf(NOTICE + draw_text("Fees are not refundable", 100, size=1.2))
    post = Matcher(None).decode(posts_of([{"images": [data]}])).posts.iloc[0]
    assert post["notes"] == pdf_text.UNREADABLE_TEXT_NOTE
