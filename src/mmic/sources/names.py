"""Classify the name of a chat's sender or of a complainant as public or private."""

from functools import cache

import regex

from mmic.media.text import WORD_START, clean_text
from mmic.media.words import listed

TITLES = frozenset(
    {"mr", "mrs", "ms", "miss", "dr", "prof", "adv", "rev", "mnr", "mev", "mej", "me", "sir"}
)
CONNECTIVES = frozenset({"of", "the", "and", "for", "my", "van", "die", "en", "vir"})
# Capitals alone do not identify an acronym, because contacts are saved as "THABO" too.
ACRONYM_WITHOUT_VOWELS = regex.compile(r"[B-DF-HJ-NP-TV-XZ]{3,6}")
SENTENCE_START = regex.compile(r"(?r)(?:\A|[.!?:\n])\W*\Z")
CAPITALIZED_WORD_BEFORE = regex.compile(r"(?r)[\p{L},]\h+(?P<word>\p{Lu}\p{Ll}+)\h+\Z")
NUMBER_BEFORE = regex.compile(r"(?r)\b\d\d?(?:st|nd|rd|th)?\h+(?:of\h+)?\Z")
NUMBER_AFTER = regex.compile(r"\h+(?:[1-9]\d?|20\d\d)\b")
WORD_AFTER = regex.compile(r"\h+(?P<word>\p{L}+)")
CONTEXT_LENGTH = 60


@cache
def _load_lexicon(kind: str) -> frozenset[str]:
    return frozenset(clean_text(entry).replace(" ", "") for entry in listed(kind))


def _tokenize_name(name: str) -> list[str]:
    return clean_text(WORD_START.sub(" ", name)).split()


def is_listed_organisation(name: str) -> bool:
    """Return whether `name` is under `organisations` in words.yaml."""
    return "".join(_tokenize_name(name)) in _load_lexicon("organisations")


def is_public_name(name: str) -> bool:
    """Return whether no token of `name` can identify a private person.

    That holds for a listed organisation ("Eskom"), a relationship ("Mom"), and any combination of
    those with organisation words and generic words ("Eskom Customer Service").
    """
    lexicon = (
        _load_lexicon("organisations")
        | _load_lexicon("organisation_words")
        | _load_lexicon("generic_words")
        | _load_lexicon("relationships")
    )
    tokens = _tokenize_name(name)
    if "".join(tokens) in lexicon or ACRONYM_WITHOUT_VOWELS.fullmatch(name):
        return True
    content_tokens = [token for token in tokens if token.isalpha() and token not in CONNECTIVES]
    return bool(content_tokens) and lexicon.issuperset(content_tokens)


def has_organisation_word(name: str) -> bool:
    """Return whether `name` has a token such as "municipality", and no personal title."""
    tokens = _tokenize_name(name)
    return TITLES.isdisjoint(tokens) and not _load_lexicon("organisation_words").isdisjoint(tokens)


def is_used_as_common_word(match: regex.Match[str]) -> bool:
    """Return whether `match` is a name such as "Hope" in a context where it names no person.

    The contexts are a verb that starts a sentence ("Hope this helps"), a longer proper name
    ("Cape of Good Hope") and a date ("1 May"). Any other use counts as the person's name.
    """
    if clean_text(match[0]) not in _load_lexicon("ambiguous_names"):
        return False
    if match[0].islower():
        return True
    before = match.string[max(0, match.start() - CONTEXT_LENGTH) : match.start()]
    after = match.string[match.end() : match.end() + CONTEXT_LENGTH]
    if clean_text(match[0]) in _load_lexicon("months"):
        is_date = NUMBER_BEFORE.search(before) or NUMBER_AFTER.match(after)
        if is_date:
            return True
    previous = CAPITALIZED_WORD_BEFORE.search(before)
    if previous and previous["word"].lower() not in TITLES | _load_lexicon("relationships"):
        return True
    following = WORD_AFTER.match(after)
    if not following or not SENTENCE_START.search(before):
        return False
    return following["word"].lower() in _load_lexicon("phrase_starters")
