"""The stored form of a post's card at the desk."""

import unicodedata
from typing import Any

import regex

Card = dict[str, Any]

UNREAD_HEADING = "Its attachments are not read yet"
UNSCORED_HEADING = "Not scored yet"
# The fields that describe the post itself. All others come from the model or from other posts.
CONTENT_FIELDS = (
    "id",
    "text",
    "message",
    "platform",
    "images",
    "recordings",
    "image_text",
    "speech_text",
    "detected_language",
)


def make_unread_card(post_id: str, text: str, platform: str, *, has_attachments: bool) -> Card:
    """Return the card of a post whose attachments have not been decoded."""
    content = {
        "id": post_id,
        "text": text,
        "message": text,
        "platform": platform,
        "images": [],
        "recordings": [],
        "image_text": "",
        "speech_text": "",
        "detected_language": "",
    }
    heading = UNREAD_HEADING if has_attachments else UNSCORED_HEADING
    return strip_assessment(content) | {"heading": heading}


def strip_assessment(card: Card) -> Card:
    """Return `card` without its score and without anything that it quotes from other posts."""
    return {field: card[field] for field in CONTENT_FIELDS} | {
        "heading": UNSCORED_HEADING,
        "label": "",
        "probability": None,
        "needs_review": True,
        "reason": "",
        "differences": "",
        "evidence": [],
        "ruled_before": [],
    }


def normalize_search_text(text: str) -> str:
    """Return `text` without case, accents or apostrophes, as queue.js normalizes it."""
    unaccented_text = regex.sub(r"[\p{M}'’ʼ]", "", unicodedata.normalize("NFKD", text))
    return " ".join(unaccented_text.lower().split())


def build_search_text(card: Card) -> str:
    """Return the normalized text in which the desk's search looks for `card`."""
    fields = [card[name] for name in ("id", "platform", "text", "image_text", "speech_text")]
    ruled_ids = [match["id"] for match in card["ruled_before"]]
    return normalize_search_text(" ".join([*fields, *ruled_ids]))
