"""Recognize an iPhone's notices, which have a sender like messages do."""

from collections.abc import Collection

import regex

from mmic.sources.formats.whatsapp_bodies import remove_marks

NOTICE_MARK = "\u200e"
QUOTED_TEXT = regex.compile(r'["“„«「].*["”“»」]')
TYPED_ENDING = regex.compile(r"[?!]\W*\Z")
EMOJI = regex.compile(r"\p{Extended_Pictographic}")
# A second generated segment ("Voice call, 5 min"), or a phone number in a directional embedding.
INNER_MARK = regex.compile(r"[^\u200e][\u200e\u202a]|\A\u200e+[\u202a~]")
APP_PHRASE = regex.compile(
    r"(?i)end-to-end|security code|disappearing messages|message timer|this (?:group|chat|contact)"
    r"|the group\b|invite link|business account|\btap to\b|\bnow an admin|phone number"
)
MAX_LABEL_WORD_COUNT = 6


def is_notice(body: str, senders: Collection[str]) -> bool:
    """Return whether `body`, which has a member of the chat as its sender, is a notice.

    A notice is one line that starts with `NOTICE_MARK`. Pasted text can start with that mark too,
    so the line must also name one of `senders`, have further marks, or be a short label.
    """
    if not body.startswith(NOTICE_MARK) or "\n" in body:
        return False
    text = QUOTED_TEXT.sub("", remove_marks(body))
    if TYPED_ENDING.search(text):
        return False
    if INNER_MARK.search(body) or APP_PHRASE.search(text):
        return True
    if any(contains_name(text, sender) for sender in senders):
        return True
    return len(text.split()) <= MAX_LABEL_WORD_COUNT and not EMOJI.search(text)


def contains_name(text: str, name: str) -> bool:
    """Return whether `text` has `name` as whole words, outside quotation marks."""
    name = name.strip("~ \u202f")
    if not name or name not in text:
        return False
    return bool(regex.search(rf"(?<!\w){regex.escape(name)}(?!\w)", QUOTED_TEXT.sub("", text)))
