"""Separate the text of a WhatsApp message from the markers that the app adds, in any language."""

from dataclasses import dataclass

import regex

from mmic.sources.formats.whatsapp_entries import DIRECTION_MARKS, remove_pasted_headers

FILE_NAME = r"[^\n/\\:<>]{1,200}\.\w{2,5}"
# Without a known extension, "sassa.gov.za (official site)" would be an attachment.
MEDIA_FILE_NAME = (
    r"[^\n/\\:<>]{1,200}\.(?i:jpe?g|png|webp|gif|hei[cf]|avif|bmp|tiff?|pdf|mp[34]|m4[av]|mov|3gp"
    r"|webm|opus|og[ga]|aac|amr|wav|vcf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|zip|rar|apk|was)"
)
LABEL = r"\p{L}[\p{L}\p{M}\h'’-]{1,40}"
# An iPhone writes a document's title and page count before the marker.
DOCUMENT_TITLE = r"(?:^.*\h•\h.*)?"
ATTACHMENT = regex.compile(
    rf"""(?mx) {DOCUMENT_TITLE} < [^<>:：\n]{{2,30}} (?::\h|：) \h* (?P<name>{FILE_NAME}) \h* >
    | {DOCUMENT_TITLE} < \h* (?P<name>{MEDIA_FILE_NAME}) \h {LABEL} >
    | \A (?P<name>{MEDIA_FILE_NAME}) \h? [(（] {LABEL} [)）] $
    | \A (?P<name>{FILE_NAME}) \h \(file\hattached\) $"""
)
OMITTED_LABEL = r"(?:image|video|video\hnote|audio|sticker|gif|document|contact\hcard)\homitted"
OMITTED_MEDIA = regex.compile(
    rf"""(?imx) ^ .* (?:\h•\h.*|\.\w{{2,5}}\h+\u200e?) document\homitted $
    | ^ \u200e* (?: <[^<>\n]{{3,60}}> | {OMITTED_LABEL} ) $
    | \u200e {OMITTED_LABEL} \b
    | <(?:media|{OMITTED_LABEL})(?:\homitted)?>"""
)
# In other languages, the label is the few words after a left-to-right mark.
SHORT_LABEL = r"\p{L}[\p{L}\p{M}'’]*(?:\h[\p{L}\p{M}'’]+){0,3}"
MARKED_OMITTED_MEDIA = regex.compile(
    rf"(?mx) ^.*\h•\h.*\u200e{SHORT_LABEL}$ | (?<=\s)\u200e{SHORT_LABEL}\Z"
)
MARKED_FIRST_LINE = regex.compile(rf"\A\u200e+{SHORT_LABEL}$", regex.MULTILINE)
EDITED = regex.compile(
    rf"\h*\u200e?<(?:This message was edited|Hierdie boodskap is \w+)\.?>"
    rf"|(?<=\S)\h\u200e<(?![^>]*omitted){LABEL}\.?>\Z"
)
# Android writes these with a sender and without any mark, so only the whole line identifies them.
APP_LINE = regex.compile(
    r"""(?ix) null
    | (?:this\hmessage\hwas|you)\hdeleted(?:\hthis\hmessage)?(?:\h(?:as|by)\hadmin)?\.?
    | live\hlocation\hshared | location:\h(?:https?://\S+|[-\d.,]+)
    | waiting\hfor\hthis\hmessage(?:\.\hthis\hmay\htake\ha\hwhile)?\.?
    | missed\h(?:group\h)?(?:voice|video|group)\hcall(?:[.,]?\h+tap\hto\hcall\hback)?\.?"""
)


@dataclass(frozen=True)
class Body:
    """What a sender wrote and attached."""

    text: str
    attachment: str
    is_media_omitted: bool


def parse_body(body: str, *, is_iphone: bool, has_leading_mark: bool) -> Body:
    """Parse the `body` of a message, which is the text after the sender.

    An iPhone writes a left-to-right mark before each text that the app generates, and before the
    header of a message with media (`has_leading_mark`).
    """
    body = EDITED.sub("", body).strip()
    text = remove_marks(body)
    attachment = ATTACHMENT.search(text)
    omitted_count = 0
    if attachment:
        text = ATTACHMENT.sub("", text, count=1)
    else:
        body, omitted_count = OMITTED_MEDIA.subn("", body)
        if is_iphone and not omitted_count and not body.startswith("\u200e"):
            body, omitted_count = MARKED_OMITTED_MEDIA.subn("", body)
        if has_leading_mark and not omitted_count:
            body, omitted_count = MARKED_FIRST_LINE.subn("", body)
        text = remove_marks(body)
    first_line, _, other_lines = text.strip().partition("\n")
    # Android writes "null" for view-once media.
    is_view_once = first_line == "null"
    if APP_LINE.fullmatch(first_line):
        text = other_lines
    return Body(
        text=remove_pasted_headers(text.strip()).strip(),
        attachment=attachment["name"].strip() if attachment else "",
        is_media_omitted=bool(omitted_count) or is_view_once,
    )


def remove_marks(text: str) -> str:
    """Return `text` without direction marks and surrounding whitespace."""
    return regex.sub(f"[{DIRECTION_MARKS}]", "", text).strip()
