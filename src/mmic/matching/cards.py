"""Which posts share a card, and so a ruling."""

import pandas as pd

from mmic.files import digest_json
from mmic.media.text import clean_text, compute_text_key


def compute_copy_keys(posts: pd.DataFrame, attachment_column: str) -> list[str]:
    """Return a key for each post, equal for the same normalized text and the same attachments.

    Case and tracking parameters do not count. Attachments must be the same files,
    because a card shows only one post's. A post with `notes` is incomplete, and has no copies.

    Args:
        posts: Posts with `text`, `notes` and `attachment_column`, and unique index labels.
        attachment_column: The column that holds the keys of the attached files.
    """
    keys = []
    for label, text, notes, attachment_keys in posts[
        ["text", "notes", attachment_column]
    ].itertuples():
        # The key keeps links, figures and clauses, and `clean_text` keeps the word boundaries.
        normalized_text = [compute_text_key(text) or text, clean_text(text)]
        keys.append(
            digest_json([normalized_text, sorted(attachment_keys), str(label) if notes else ""])
        )
    return keys
