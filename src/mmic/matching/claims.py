"""Why two texts that mean nearly the same are not the same claim.

Encoders hardly notice another place, figure or date, or a denial, so these rules look for them.
"""

from difflib import SequenceMatcher

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mmic.matching.words import stems

SENTENCE_END = regex.compile(r"(?<=[.!?…])[\"”’]?\s+|\s+[—–|]\s+")
FIGURE = regex.compile(
    r"""(?ix) (?<![\d.,]) (\d+ (?:[\ ,]\d{3})* (?:[.,:]\d+)?) (?!\d)
    (?: \s? (k | m | bn | thousand | million | billion) \b )?"""
)
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: float(n) for n, word in enumerate(NUMBERS.split()) if n > 1}
NAME = regex.compile(r"(?<![.!?:\"“‘']\s?|^)\b\p{Ll}{0,2}((?:\p{Lu}[\p{L}\p{M}]{2,} ?)+)")
NEGATION = regex.compile(r"(?i)\b(?:not|no|never|nobody|none|cannot|nie|geen|nooit)\b|n['’]t\b")
WARNING = regex.compile(r"(?i)^\W*(?:please\s)?(?:do\snot|don['’]?t)\b")  # it denies nothing
CORRECTION = regex.compile(
    r"""(?ix) \b(?: den(?:y|ies|ied) | false(?:ly)? | untrue | not\strue | fake | hoax | myth
    | debunk\w* | refut\w+ | dismiss(?:es|ed) | no\s(?:evidence|truth)
    | vals | onwaar | ontken | (?:ng)?amanga )\b"""
)
# In English, Afrikaans, isiZulu and the Sotho languages.
WEEKDAYS = {
    "Monday": "Maandag Msombuluko Mantaha Mošupologo Mosupologo",
    "Tuesday": "Dinsdag Lwesibili Labobedi",
    "Wednesday": "Woensdag Lwesithathu Laboraro",
    "Thursday": "Donderdag Lwesine Labone",
    "Friday": "Vrydag Lwesihlanu Labohlano Labotlhano",
    "Saturday": "Saterdag Mgqibelo Moqebelo Mokibelo Matlhatso",
    "Sunday": "Sondag Sontaha Lamorena",
}
IN_ENGLISH = {name: day for day, names in WEEKDAYS.items() for name in names.split()}
TRANSLATED_DAY = regex.compile(r"\L<names>", names=IN_ENGLISH)
CLOSE = 0.5  # the share of words in common at which what differs stands out


def sentences(text: str) -> list[str]:
    return [part for part in SENTENCE_END.split(text) if part.strip()]


def conflict(text: str, claim: str, context: str = "", same_language: bool = True) -> str:
    """What a text says otherwise than a claim; empty if nothing. `context` is the claim's title."""
    stated = [part for part in sentences(text) if not part.endswith("?")]
    if (word := CORRECTION.search(" ".join(stated))) and not CORRECTION.search(claim):
        return f'it says "{word[0]}"'
    if CORRECTION.search(claim) and not CORRECTION.search(text) and _overlap(text, claim) > CLOSE:
        return "it is what the other denies"
    if same_language:
        text = max(sentences(text) or [text], key=lambda part: _shared(part, claim))
        claim = max(sentences(claim) or [claim], key=lambda part: _shared(part, text))
        if _negates(text, claim) != _negates(claim, text):
            return "one of them is negated"
        if _overlap(text, claim) < CLOSE:
            return ""
    else:
        text, claim = (TRANSLATED_DAY.sub(lambda d: IN_ENGLISH[d[0]], t) for t in (text, claim))
    ours, theirs = _figures(text), _figures(claim)
    if ours - theirs - _figures(context) and theirs - ours:
        return "the figures differ"
    new, old = _names(text, f"{claim} {context}"), _names(claim, text)
    # A translated title has other capitalised words too, so there only one lone name counts.
    if new and old and (same_language or len(f"{' '.join(new)} {' '.join(old)}".split()) == 2):
        return f'"{new[0]}" for "{old[0]}"'
    return _swapped(text, claim) if same_language else ""


def _negates(text: str, other: str) -> bool:
    """Whether it negates a word that both have, or anything at all if they are nearly the same."""
    text = WARNING.sub("", text)
    following = [stems(text[found.end() :])[:1] for found in NEGATION.finditer(text)]
    shared = set(stems(other))
    return any(shared.intersection(word) or _overlap(text, other) > 0.7 for word in following)


def _shared(text: str, other: str) -> int:
    return len(set(stems(text)) & set(stems(other)))


def _overlap(text: str, other: str) -> float:
    return _shared(text, other) / max(len(set(stems(text))), len(set(stems(other))), 1)


def _figures(text: str) -> set[float | str]:
    found: set[float | str] = {NUMBER_WORDS[w] for w in text.lower().split() if w in NUMBER_WORDS}
    for digits, scale in FIGURE.findall(text):
        plain = regex.sub(r"[ ,](?=\d{3}\b)", "", digits).replace(",", ".")
        found.add(
            plain.lstrip("0") if ":" in plain else float(plain) * SCALES.get(scale.lower(), 1)
        )
    return found


def _names(text: str, other: str) -> list[str]:
    """The names of which the other text has no part. In a headline, capitals mark none."""
    names = [name.split() for name in NAME.findall(text)]
    if sum(map(len, names)) > 0.6 * len(text.split()):
        return []
    parts = ([p for p in name if p.lower() not in ENGLISH_STOP_WORDS] for name in names)
    return [
        " ".join(name)
        for name in parts
        if name and not any(p[:5].lower() in other.lower() for p in name)
    ]


def _swapped(text: str, claim: str) -> str:
    """In a near copy, any other word may matter: "closed" for "open", or a name in lower case."""
    ours, theirs = stems(text), stems(claim)
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    replaced = [change for change in matcher.get_opcodes() if change[0] == "replace"]
    return "a word differs" if replaced and matcher.ratio() >= 0.8 else ""
