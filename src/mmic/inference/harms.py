"""The harm that a claim could do, found by the phrase lists in words.yaml."""

from functools import cache

import regex

from mmic.media.text import clean_text
from mmic.media.words import listed

HARM_DESCRIPTIONS = {
    "violence": "a threat of violence",
    "money": "a request for a PIN or money",
    "voting": "a change to how or when to vote",
}


def describe_harms(message: str) -> str:
    """Return the descriptions of the harms that `message` names, joined by semicolons."""
    cleaned_message = clean_text(message)
    return "; ".join(
        description
        for kind, description in HARM_DESCRIPTIONS.items()
        if _compile_phrases(kind).search(cleaned_message)
    )


@cache
def _compile_phrases(kind: str) -> regex.Pattern[str]:
    """In a phrase, + joins words that may be anywhere in the message."""
    phrases = (
        "".join(rf"(?=.*?\b{regex.escape(clean_text(part))}\b)" for part in phrase.split("+"))
        for phrase in listed(kind)
    )
    return regex.compile(f"^(?:{'|'.join(phrases)})")
