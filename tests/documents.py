"""Building small PDFs from content streams."""

ACCOUNT_LINE = "Deposit the fee into account {} before March."
GENUINE_LINE = ACCOUNT_LINE.format("4052 7731 6608")
FORGED_LINE = ACCOUNT_LINE.format("6279 0415 3382")
HEADING = "Hillcrest Primary School enrolment fees"
FONT = "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding"


def draw_text(text, y, state="", x=50, size=14):
    return f"q BT {state} /F1 {size} Tf {x} {y} Td ({text}) Tj ET Q\n"


def build_stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>\nstream\n{content}\nendstream"


NOTICE = draw_text(HEADING, 240) + draw_text(GENUINE_LINE, 200)


def build_pdf(content=NOTICE, *, page="", catalog="", font="", objects=()):
    """Return a one-page PDF. `page`, `catalog` and `font` are extra dictionary entries.

    The font is object 5, and `objects` are numbered from 6.
    """
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 300]/Contents 4 0 R"
        f"/Resources<</Font<</F1 5 0 R>>>>{page}>>",
        build_stream(content),
        f"<<{FONT}{font}>>",
        *objects,
    ]
    output = "%PDF-1.7\n"
    offsets = ""
    for number, body in enumerate(bodies, 1):
        offsets += f"{len(output):010} 00000 n \n"
        output += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(bodies) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{offsets}"
    trailer = f"trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(output)}\n%%EOF"
    return (output + table + trailer).encode("cp1252")
