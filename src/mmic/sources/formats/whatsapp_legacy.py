"""The text of a WhatsApp message as release 0.3.0 parsed it.

Stored post ids are digests of this text, so these patterns must never change, even where they
are wrong. `whatsapp_messages` parses the text that is stored.
"""

from dataclasses import dataclass

import regex

MARKS = "\u200e\u200f\u202a\u202b\u202c\ufeff"
PASTED_HEADER = regex.compile(
    r"""(?mx) ^ (?P<bracket>\[)?
    \d{1,4} [./-] \h? \d\d? [./-] \h? \d{1,4}
    \.? [,،]? \h (?:(?:à|às|um|om|kl\.)\h)? (?:\p{L}{2}\h?)?
    \d\d? [:.h] \d\d (?:[:.]\d\d)? (?:\h?[\p{L}.]{1,6}(?:\h[mM]\.?)?)?
    (?(bracket)\]|\h[-–]) \h [^:\n]{1,80} :\h"""
)
SENDER = regex.compile(r'(?s)[^:\n"“]{1,80}:(?:\h|$|(?=\n))(?P<body>.*)')
FILE_NAME = r"[^\n/\\:<>]{1,200}\.\w{2,5}"
ATTACHMENT = regex.compile(
    rf"(?m)(?:^.* • .*)?<[^<>:\n]{{2,30}}:\h(?P<name>{FILE_NAME})>"
    rf"|\A(?P<name>{FILE_NAME})\h\(\p{{L}}[\p{{L}}\h]{{3,30}}\)$"
)
NOTICE = regex.compile(
    r"""(?ix) <[^<>]{5,40}> | null | (?:image|video|audio|sticker|gif|contact\hcard)\homitted
    | .*\bdocument\homitted | (?:this\hmessage\hwas|you)\hdeleted(?:\hthis\hmessage)?\.?
    | live\hlocation\hshared | location:\h\S+ | missed\h\w+\hcall.* | """
)
MARKED_NOTICE = regex.compile(
    r"(?i).*\b(?:end-to-end|security code|added|removed|left|joined|changed|created|omitted"
    r"|deleted|call|is a contact|disappearing|admin|pinned)\b|(?:\p{L}+\h){1,3}\p{Ll}+\.?$"
)
EDITED = regex.compile(r"\h*<(?:This message was edited|Hierdie boodskap is \w+)\.?>")


@dataclass(frozen=True)
class LegacyMessage:
    """`key`, with the timestamp, determines the post id."""

    text: str
    key: str


def parse_legacy_message(content: str) -> LegacyMessage | None:
    """Parse an entry's `content`. Return None if release 0.3.0 made no post of it."""
    sender = SENDER.fullmatch(content)
    if not sender:
        return None
    text = EDITED.sub("", regex.sub(f"[{MARKS}]", "", sender["body"])).strip()
    file_name = ""
    attachment = ATTACHMENT.search(text)
    if attachment:
        text = ATTACHMENT.sub("", text, count=1).strip()
        file_name = attachment["name"]
    elif sender["body"].startswith("\u200e") and "\n" not in text and MARKED_NOTICE.match(text):
        text = ""
    first_line, _, other_lines = text.partition("\n")
    if NOTICE.fullmatch(first_line):
        text = other_lines.strip()
    if not (text or file_name) or file_name.lower().endswith(".vcf"):
        return None
    for header in PASTED_HEADER.finditer(text):
        text = text.replace(header[0], "")
    # An iPhone renumbers the files in each export.
    return LegacyMessage(text, key=text or regex.sub(r"^[0-9]+-", "", file_name))
