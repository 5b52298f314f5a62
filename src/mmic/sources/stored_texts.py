"""Recognize a stored post in an export whose text is redacted differently."""

import pandas as pd
import regex

from mmic.files import digest
from mmic.media.text import REDACTION_MARKER, wording

# A column of `read_labelled`'s result that is never stored. It identifies the text that release
# 0.3.0 gave for the row: that release deleted every name, organisations included.
LEGACY_TEXT_DIGEST = "legacy_text_digest"
REDACTABLE_TEXT = (
    rf"(?:{regex.escape(REDACTION_MARKER)}"
    r"|@?[\p{Lu}\p{Lo}][\w'’.-]*+(?:\h[\w'’.-]++){0,3}?(?<=\b[\p{Lu}\p{Lo}][\w'’.-]*)"
    r"|[+\d][\d\h()-]{7,20}|)"
)


def digest_legacy_text(legacy_text: str) -> str:
    """Return the value of the `LEGACY_TEXT_DIGEST` column for `legacy_text`."""
    return digest(wording(legacy_text))


def keep_stored_texts(rows: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with the stored text in each row that differs from it only by redaction.

    A verdict is tied to the text, so another redaction of a message must not replace it.

    Args:
        rows: The result of `read_labelled`.
        stored: The source's posts, one row for each id.
    """
    if LEGACY_TEXT_DIGEST not in rows or stored.empty:
        return rows
    stored_texts = dict(zip(stored["id"], stored["text"], strict=True))
    texts = []
    for post_id, text, legacy_digest in rows[["id", "text", LEGACY_TEXT_DIGEST]].to_numpy():
        stored_text = stored_texts.get(post_id, text)
        if stored_text != text and _differs_only_by_redaction(text, stored_text, legacy_digest):
            texts.append(stored_text)
        else:
            texts.append(text)
    return rows.assign(text=pd.Series(texts, index=rows.index, dtype="str"))


def _differs_only_by_redaction(text: str, stored_text: str, legacy_digest: object) -> bool:
    if digest_legacy_text(stored_text) == legacy_digest:
        return True
    if REDACTION_MARKER not in text:
        return False
    # A person who joins a chat later is also redacted in the messages that are stored already.
    pattern = REDACTABLE_TEXT.join(map(regex.escape, text.split(REDACTION_MARKER)))
    try:
        return regex.fullmatch(pattern, stored_text, timeout=1) is not None
    except TimeoutError:
        return False
