"""Erasing from CSV, JSON and plain text. Every other character stays as it is."""

import csv
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mmic.errors import MmicError
from mmic.sources.erasure.matching import RowPredicate
from mmic.sources.formats import json_spans
from mmic.sources.tables import delimited
from mmic.sources.tables.cell_text import as_text

ERASURE_MARKER = "[erased]"


def erase_delimited_rows(text: str, should_erase: RowPredicate) -> str:
    """Return `text` without the rows that match. Raise `ValueError` if it is not a valid table."""
    lines = delimited.LINE.findall(text)
    reader = csv.reader(lines, delimiter=_choose_delimiter(text), skipinitialspace=True)
    kept_lines = []
    start = 0
    for row in reader:
        if not should_erase(row):
            kept_lines += lines[start : reader.line_num]
        start = reader.line_num
    return "".join(kept_lines)


def erase_json_lines(text: str, should_erase: RowPredicate) -> str:
    """Return `text` without the records that match. Raise `ValueError` for invalid JSON."""
    lines = delimited.LINE.findall(text)
    return "".join(
        line for line in lines if not (line.strip() and should_erase(list_cells(json.loads(line))))
    )


def erase_json_records(text: str, should_erase: RowPredicate) -> str:
    """Return `text` without the array items that match. Raise `ValueError` for invalid JSON."""
    deletions = []
    for items in _find_arrays(text, json_spans.decode_span(text)):
        indexes = {
            index for index, item in enumerate(items) if should_erase(list_cells(item.value))
        }
        deletions += json_spans.find_deletions(items, indexes)
    return json_spans.apply_deletions(text, deletions)


def erase_spans(text: str, spans: Iterable[tuple[int, int]], *, whole_lines: bool) -> str:
    """Replace each of `spans` by `ERASURE_MARKER`, or remove the lines that it touches."""
    segments = []
    offset = 0
    for start, end in sorted(spans):
        if whole_lines:
            start = max(text.rfind("\n", 0, start), text.rfind("\r", 0, start)) + 1
            rest_of_line = delimited.LINE.match(text, end)
            end = rest_of_line.end() if rest_of_line else end
        if start >= offset:
            segments += [text[offset:start], "" if whole_lines else ERASURE_MARKER]
        offset = max(offset, end)
    return "".join([*segments, text[offset:]])


def list_cells(value: Any) -> list[str]:
    """Return every scalar in `value`, a record that may be nested, as text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [cell for item in value for cell in list_cells(item)]
    return [as_text(value)]


def _choose_delimiter(text: str) -> str:
    """Return the delimiter under which the most rows have one width, of two cells or more."""
    scores = {}
    for delimiter in delimited.DELIMITERS:
        try:
            widths = Counter(len(row) for _, row in delimited.rows(Path(), text, delimiter) if row)
        except MmicError:
            continue
        for width, row_count in widths.most_common(1):
            if width > 1:
                scores[delimiter] = (row_count / widths.total(), width)
    if not scores:
        raise ValueError("The text is not a table.")
    return max(scores, key=scores.__getitem__)


def _find_arrays(text: str, container: json_spans.JsonSpan) -> Iterator[list[json_spans.JsonSpan]]:
    """Yield the items of each outermost array, which an envelope of objects may wrap."""
    if isinstance(container.value, list):
        yield list(json_spans.iterate_items(text, container))
    elif isinstance(container.value, dict):
        for member in json_spans.find_members(text, container).values():
            yield from _find_arrays(text, member)
