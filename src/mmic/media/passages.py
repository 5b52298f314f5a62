"""Cutting a long text from attachments into passages, any of which may hold the claim."""

import math

import regex

LONG = 150  # words
SHORTEST, MOST = 12, 120


def passages(text: str) -> list[str]:
    """Runs of whole lines or sentences. They overlap, unless that would make too many."""
    if (count := len(text.split())) <= LONG:
        return [text]
    lines = [line.split() for line in regex.split(r"\n|(?<=[.!?])\s", text)]
    step, shortest = math.ceil(len(lines) / MOST), max(SHORTEST, count // MOST)
    found = []
    for start in range(0, len(lines), step):
        words: list[str] = []
        for taken, line in enumerate(lines[start:], 1):
            words += line
            if len(words) >= shortest and taken >= step:
                break
        if len(words) >= SHORTEST // 2:
            found.append(" ".join(words))
    return list(dict.fromkeys(found))
