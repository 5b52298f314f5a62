"""Locate values in JSON text, so that array items can be removed without reformatting the rest."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

DECODER = json.JSONDecoder()
SEPARATORS = re.compile(r"[\s,:\ufeff]*")


@dataclass(frozen=True)
class JsonSpan:
    """A decoded `value` and its offsets in the text."""

    value: Any
    start: int
    end: int


def decode_span(text: str, offset: int = 0) -> JsonSpan:
    """Decode the first value in `text` at or after `offset`."""
    start = _skip_separators(text, offset)
    value, end = DECODER.raw_decode(text, start)
    return JsonSpan(value, start, end)


def iterate_items(text: str, container: JsonSpan) -> Iterator[JsonSpan]:
    """Yield the items of an array, or the keys and values of an object in turn."""
    offset = container.start + 1
    while _skip_separators(text, offset) < container.end - 1:
        item = decode_span(text, offset)
        yield item
        offset = item.end


def find_members(text: str, container: JsonSpan) -> dict[str, JsonSpan]:
    """Return the members of the object `container` by key."""
    items = list(iterate_items(text, container))
    return {key.value: value for key, value in zip(items[::2], items[1::2], strict=True)}


def find_deletions(items: Sequence[JsonSpan], indexes: Collection[int]) -> list[tuple[int, int]]:
    """Return the offset ranges that remove the array `items` at `indexes`, with their commas."""
    deletions = []
    follows_kept_item = False
    for index, item in enumerate(items):
        if index not in indexes:
            follows_kept_item = True
        elif follows_kept_item:
            deletions.append((items[index - 1].end, item.end))
        elif index + 1 < len(items):
            deletions.append((item.start, items[index + 1].start))
        else:
            deletions.append((item.start, item.end))
    return deletions


def apply_deletions(text: str, deletions: Collection[tuple[int, int]]) -> str:
    """Return `text` without the offset ranges in `deletions`, which must not overlap."""
    segments = []
    offset = 0
    for start, end in sorted(deletions):
        segments.append(text[offset:start])
        offset = end
    segments.append(text[offset:])
    return "".join(segments)


def _skip_separators(text: str, offset: int) -> int:
    match = SEPARATORS.match(text, offset)
    return match.end() if match else offset
