"""Telling a copy, which has the same words, from a near copy, which may say the opposite."""

from typing import Any

import pandas as pd

from mmic.matching.texts import near_duplicates
from mmic.media.messages import MESSAGE_WORDS, statements, substance
from mmic.media.text import clean_text, compute_text_key, differences


def words_of(post: Any) -> frozenset[str]:
    """Equal for posts that say the same, whether typed, in a screenshot or both."""
    return frozenset(map(compute_text_key, statements(post["text"], post["image_text"])))


def _said(post: Any) -> str:
    return "\n".join(statements(post["text"], post["image_text"]))


def post_differences(post: Any, other: Any) -> str:
    pictures = "the pictures" if set(post["photos"]) != set(other["photos"]) else ""
    return ", ".join(filter(None, [differences(_said(post), _said(other)), pictures]))


def near_copies(posts: pd.DataFrame, wanted: pd.Series) -> dict[int, tuple[int, str]]:
    """For each wanted post that has a near copy among the others: its place, and what differs."""
    records = posts.to_dict("records")
    copies: dict[frozenset[str], list[int]] = {}
    for place, post in enumerate(records):
        if substance(clean_text(_said(post))) >= MESSAGE_WORDS:
            copies.setdefault(words_of(post), []).append(place)
    places = list(copies.values())
    pairs = near_duplicates([clean_text(_said(records[first])) for first, *_ in places])
    partners = dict([*pairs[::-1].tolist(), *pairs[::-1, ::-1].tolist()])  # the earliest wins
    return {
        place: (places[other][0], post_differences(records[place], records[places[other][0]]))
        for own, other in partners.items()
        for place in places[own]
        if wanted[place]
    }
