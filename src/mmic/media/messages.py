"""Telling what a post says from the note with which someone passed it on."""

import re
from functools import lru_cache

import pandas as pd

from mmic.media.language import language_of
from mmic.media.text import REMEMBERED, URL, clean_text, remove_redaction_markers, wording
from mmic.media.words import empty_words, pointers

# The substance that makes a text a message, rather than a note.
MESSAGE_WORDS = 3
SCREENSHOT_WORDS = 2
REPEATED = 0.8  # the share of one text's words in another at which it adds nothing


def substance(cleaned: str) -> int:
    return len(set(cleaned.split()) - empty_words())


def says_something(text: str) -> bool:
    return substance(clean_text(text)) >= SCREENSHOT_WORDS


def comments_on(own: str, shown: str) -> bool:
    """Whether a post's cleaned text is about the message in its picture."""
    words = set(own.split())
    shared = substance(" ".join(words.intersection(shown.split())))
    return bool(shown and (words & pointers() or shared >= SCREENSHOT_WORDS))


def statements(text: str, shown: str) -> list[str]:
    """What a post says, typed and in its pictures, less a note and an exact repeat."""
    own = clean_text(text)
    is_note = substance(own) < (MESSAGE_WORDS if comments_on(own, clean_text(shown)) else 1)
    parts = [shown] if is_note and not URL.search(text) else [shown, text]
    return list({key: part for part in parts if (key := wording(part))}.values())


def is_transcript(text: str, shown: str) -> bool:
    """Whether a picture shows the typed text, but for the slips that OCR makes."""
    own, seen = clean_text(text), clean_text(shown)
    same_figures = re.findall(r"\d", own) == re.findall(r"\d", seen)
    return bool(own and seen) and same_figures and _within(own, seen) and _within(seen, own)


def messages(posts: pd.DataFrame) -> list[str]:
    """Each post's message, the same whether it was typed, shown in a screenshot, or both."""
    pairs = zip(posts["text"], posts["image_text"], strict=True)
    return [
        " ".join(_message(remove_redaction_markers(text), shown).split()) for text, shown in pairs
    ]


def detected_languages(posts: pd.DataFrame) -> pd.Series:
    return pd.Series(map(language_of, messages(posts)), posts.index, dtype="str")


@lru_cache(maxsize=REMEMBERED)
def _message(text: str, shown: str) -> str:
    if not (shown and (seen := clean_text(shown))) or _within(seen, own := clean_text(text)):
        return text
    if _within(own, seen) or substance(own) < min(MESSAGE_WORDS, substance(seen)):
        return shown
    return f"{text} {shown}"


def _within(part: str, whole: str) -> bool:
    """Spaces are ignored, because OCR loses some and adds others."""
    letters, words = whole.replace(" ", ""), part.split()
    return sum(len(word) for word in words if word in letters) >= REPEATED * sum(map(len, words))
