"""Split a WhatsApp chat into entries: a header line and the lines that continue it.

A header is recognized by its structure in any locale. It starts with a numeric date and a time of
day, with any words around the time, which are in brackets (iPhone) or before a dash (Android).
"""

import codecs
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import regex

from mmic.sources.formats.chat import normalize_text
from mmic.sources.tables.delimited import LINE

DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c\ufeff"
MARK = f"[{DIRECTION_MARKS}\u061c]"
DATE = rf"""
    (?P<first>\d{{1,4}}) {MARK}? (?P<separator>[./年년-]) \h?
    (?P<middle>\d\d?) {MARK}? [./月월-] \h? (?P<last>\d{{1,4}}) (?!\d) [日일]?
"""
CLOCK = r"(?P<hour>\d\d?) (?:[:.：h]|\hh\h) (?P<minute>\d\d) (?:[:.：](?P<second>\d\d))? (?!\d)"
WORDS = rf"(?P<words> (?: [\p{{L}}\p{{M}}.,،'’\h] | {MARK} | (?<=\p{{L}})-(?=\p{{L}}) ){{0,30}}? )"
HEADER = regex.compile(
    rf"""(?x) {MARK}* (?P<bracket>\[)? {MARK}*
    (?P<timestamp>
        {DATE} {WORDS} {CLOCK} {WORDS}
      | (?(bracket)|(?!)) (?P<is_time_first>) {WORDS} {CLOCK} {WORDS} {DATE}
    )
    (?(bracket) \] | \h+[-–—] ) (?:\h|$)"""
)
# A colon inside quotation marks is part of a group's title in a notice.
SENDER = regex.compile(
    r'(?P<sender>(?:[^:\n"“”„«»「]|["“„«「][^:\n"“”„«»「」]*["”“»」]){1,80}):(?:\h|$|(?=\n))'
)
# Looser than `HEADER`: two or more numbers, a time of day, and any text up to a colon.
TIMED_LINE = regex.compile(
    r"""(?x) (?: (?P<numeric_date>\[?\d{1,4}[./-]\d\d?[./-]\d{2,4}) | \D{0,12}\d+\D{1,15}\d+ )
    [^:\n]{0,30}? (?<!\d) \d\d?[:.h]\d\d (?::\d\d)? (?:[^:\n]*[+-]\d\d:\d\d)? (?P<tail>[^:\n]*) :"""
)
SEPARATOR = regex.compile(r"(?:\h[-–—]|\])\h")
# Messages that were copied from a chat have a header in brackets, often without the year.
PASTED_HEADER = regex.compile(
    r"(?m)^\[(?=[^\]\n]*\d[./-]\h?\d)(?=[^\]\n]*\d[:.]\d\d)[^\]\n]{8,45}\]\h[^:\n]{1,80}:(?:\h|$)"
)
MIN_HEADERS_AFTER_TITLE = 3


@dataclass(frozen=True)
class Header:
    """The timestamp of an entry. `words` are those before and after its time of day."""

    timestamp: str
    date_fields: tuple[str, str, str]
    date_separator: str
    hour: int
    minute: int
    second: int
    words: str
    is_bracketed: bool
    has_leading_mark: bool


@dataclass(frozen=True)
class Entry:
    """A message or a notice. The text before the first header is an entry without a `header`.

    Attributes:
        source: The entry's characters in the file, with their line endings.
        header_source: The normalized start of the first line, up to `content`.
        content: The normalized text after the header, including the sender.
    """

    line_number: int
    source: str
    header: Header | None
    header_source: str
    content: str


def is_chat_prefix(prefix: bytes) -> bool:
    """Return whether a file that starts with `prefix` is a chat, optionally below a title."""
    is_utf16 = prefix.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = prefix.decode("utf-16" if is_utf16 else "utf-8", "ignore").lstrip("\ufeff \r\n")
    is_header = [bool(HEADER.match(_normalize_line(line))) for line in LINE.findall(text)]
    return any(is_header[:1]) or sum(is_header) >= MIN_HEADERS_AFTER_TITLE


def split_entries(text: str) -> list[Entry]:
    """Split `text` into entries, whose `source` values concatenate to `text`."""
    source_lines = LINE.findall(text)
    lines = [_normalize_line(line) for line in source_lines]
    headers = _match_headers(lines)
    starts = sorted({0, *headers}) if lines else []
    entries = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        match = headers.get(start)
        header_source = match[0] if match else ""
        entry = Entry(
            line_number=start + 1,
            source="".join(source_lines[start:end]),
            header=_parse_header(match) if match else None,
            header_source=header_source,
            content="\n".join(lines[start:end]).removeprefix(header_source).rstrip(),
        )
        entries.append(entry)
    return entries


def remove_pasted_headers(text: str) -> str:
    """Remove the timestamps and senders of lines that were pasted from another chat."""
    lines = []
    for line in PASTED_HEADER.sub("", text).split("\n"):
        header = HEADER.match(line)
        sender = SENDER.match(line, header.end()) if header else None
        if sender:
            lines.append(line[sender.end() :])
        elif not header or header.end() < len(line):
            lines.append(line)
    return "\n".join(lines)


def find_unparsed_header(entry: Entry, senders: Collection[str]) -> int | None:
    """Return the number of a later line of `entry` that resembles a header with a sender."""
    lines = entry.content.split("\n")
    first_index = 1 if entry.header else 0
    for index in range(first_index, len(lines)):
        line = lines[index].lstrip(DIRECTION_MARKS)
        match = TIMED_LINE.match(line)
        if not match or remove_pasted_headers(line) != line:
            continue
        tail = match["tail"].strip(DIRECTION_MARKS + " ")
        if match["numeric_date"] and SEPARATOR.search(match["tail"]):
            return entry.line_number + index
        if any(tail.endswith(f" {sender}") or tail == sender for sender in senders):
            return entry.line_number + index
    return None


def _normalize_line(line: str) -> str:
    return normalize_text(line.rstrip("\r\n") + "\n").removesuffix("\n")


def _match_headers(lines: Sequence[str]) -> dict[int, regex.Match[str]]:
    """Return the chat's headers by line index. The first one determines their style."""
    candidates = {}
    for index, line in enumerate(lines):
        match = HEADER.match(line)
        if match and match.end() < len(line):
            candidates[index] = match
    if not candidates:
        return {}
    first = next(iter(candidates.values()))
    headers = {}
    for index, match in candidates.items():
        if match.group("bracket", "is_time_first") != first.group("bracket", "is_time_first"):
            continue  # Pasted from another chat.
        # "15/03/2024 10:00 sharp - town hall" in a chat whose timestamps have no words is text.
        has_extra_words = _has_words(match) and not _has_words(first)
        if not has_extra_words or SENDER.match(lines[index], match.end()):
            headers[index] = match
    return headers


def _has_words(match: regex.Match[str]) -> bool:
    return any(character.isalpha() for character in "".join(match.captures("words")))


def _parse_header(match: regex.Match[str]) -> Header:
    return Header(
        timestamp=match["timestamp"],
        date_fields=(match["first"], match["middle"], match["last"]),
        date_separator=match["separator"],
        hour=int(match["hour"]),
        minute=int(match["minute"]),
        second=int(match["second"] or 0),
        words=" ".join(match.captures("words")),
        is_bracketed=bool(match["bracket"]),
        has_leading_mark=match[0].lstrip("\ufeff").startswith("\u200e"),
    )
