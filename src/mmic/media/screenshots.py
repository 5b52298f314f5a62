"""Telling a screenshot's message from what its app adds. A line that could be either is kept."""

from functools import cache
from itertools import takewhile

import regex

from mmic.media.text import clean_text
from mmic.media.words import listed

CLOCK = r"\b\d{1,2}[:.]\d\d(?::\d\d)?\s*(?:[ap]\.?m\b)?"
SIGNAL = r"\d{1,3}\s*%|\b(?:[2-5]g\+?|(?:lte|volte|wi-?fi|vodacom|mtn|telkom|cell\s?c)\b)"
COUNT = (
    r"\d[\d.,]*\s*[km]?\s*(?:likes?|comments?|shares?|views?|re(?:tweet|post)s?|replies|quotes?)"
)

STATUS = regex.compile(
    rf"(?P<clock>{CLOCK})|(?P<signal>{SIGNAL})|\b\d{{4}}\b", regex.I
)  # OCR may lose a colon
PRESENCE = regex.compile(rf"online|typing\W*|last seen \w+(?: at {CLOCK})?")
TITLE_WORDS = 3  # the most in a chat's name


def _any_of(kind: str) -> str:
    """OCR may lose the spaces between their words."""
    phrases = sorted(listed(kind), key=len, reverse=True)
    return "(?:" + "|".join(r"\s*".join(map(regex.escape, p.split())) for p in phrases) + ")"


@cache
def _label() -> regex.Pattern[str]:
    """Only an app writes these on a line of their own. In lower case, it may end a sentence."""
    return regex.compile(
        rf"""(?ix) \W* (?:
            (?=(?-i:\p{{Lu}}\p{{Ll}})) {_any_of("labels")}
            | (?:{_any_of("buttons")}[\s·•|]*){{3,}} | (?:{COUNT}[\s·•|]*){{2,}}
        ) [\s.…]*"""
    )


@cache
def _aside() -> regex.Pattern[str]:
    """An app writes these too, but so may a poster or the end of a sentence."""
    words = f"{_any_of('buttons')}|{_any_of('asides')}"
    return regex.compile(rf"(?ix) (?: \W*+ (?:{CLOCK}|{COUNT}|{words}) )+ \W*")


def screenshot_message(text: str) -> str:
    """The text without a status bar, labels, times and buttons. An empty line ends a paragraph."""
    lines = text.splitlines()
    body = _under_header(lines)
    is_app = len(body) < len(lines) or any(map(_label().fullmatch, lines))
    kept: list[str] = []
    for paragraph in "\n".join(body).split("\n\n"):
        rest = [
            line
            for line in paragraph.splitlines()
            if clean_text(line) and not _label().fullmatch(line)
        ]
        if not (is_app and all(map(_aside().fullmatch, rest))):
            kept += rest
    return "\n".join(kept)


def _under_header(lines: list[str]) -> list[str]:
    """A status bar has a clock and a signal. The chat's name lies between it and a label."""
    bar = list(takewhile(lambda line: len(clean_text(STATUS.sub("", line))) <= 2, lines))
    signs = [found.lastgroup for found in STATUS.finditer("\n".join(bar))]
    if "signal" not in signs or not ("clock" in signs or len(signs) > 2):
        return lines
    # What follows the last clock or signal may be a message, however short.
    end = max(place for place, line in enumerate(bar, 1) if STATUS.search(line))
    match [place for place in range(end, len(lines)) if lines[place]]:
        case [name, after, *_] if len(lines[name].split()) <= TITLE_WORDS and (
            _label().fullmatch(lines[after]) or PRESENCE.fullmatch(lines[after])
        ):
            return lines[after + 1 :]
    return lines[end:]
