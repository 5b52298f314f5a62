"""Redact the names and phone numbers of a chat's private senders in its messages."""

from collections.abc import Iterable

import regex

from mmic.media.text import REDACTION_MARKER
from mmic.sources.names import has_organisation_word, is_public_name, is_used_as_common_word
from mmic.sources.tables.reading import fold

# WhatsApp writes a mention of a member as a name in bidirectional isolates, or as a number.
MENTION = r"@\u2068(?P<name>[^\u2069]{0,100})\u2069|@\+?\d{7,15}\b"
HANDLE = r"(?<![\w/])@(?P<handle>\w+)"
# These scripts put no space between a name and the next word or particle.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
NAME = rf"(?:(?<!\w)|(?={UNSPACED}))@?(?P<name>\L<names>)(?:(?!\w)|(?<={UNSPACED}))"
LEGACY_NAME = r"(?<!\w)@?(?P<name>\L<names>)(?!\w)"
DECORATION = regex.compile(r"[\p{S}\p{Cf}\p{Me}\ufe0f*]+")  # emoji and the like
NO_MATCH = "(?!)"
MIN_NAME_LENGTH = 3
NATIONAL_DIGIT_COUNT = 9


class SenderRedactor:
    """Replaces private senders with `REDACTION_MARKER`, and keeps organisations and `titles`."""

    def __init__(self, senders: Iterable[str], titles: Iterable[str]) -> None:
        names = {_strip_name(sender) for sender in senders}
        names = {name for name in names if len(name) >= MIN_NAME_LENGTH}
        self._titles = {_strip_name(title) for title in titles} - {""}
        self._private_names = {name for name in names if not self._is_public(name)}
        self._private_handles = {fold(name) for name in self._private_names}
        numbers = _build_number_pattern(names)
        # Public names are matched too, so that "Hope" is not redacted in "Hope Street Forum".
        spellings = {spelling for name in self._private_names for spelling in _list_spellings(name)}
        self._pattern = regex.compile(
            f"{MENTION}|{NAME}|{numbers}|{HANDLE}",
            names=(names | spellings | self._titles) or {"\0"},
        )
        self._legacy_pattern = regex.compile(
            f"{MENTION}|{LEGACY_NAME}|{numbers}", names=names or {"\0"}
        )

    def redact_text(self, text: str) -> str:
        """Return `text` with a marker for each private name, number and mention."""
        return self._pattern.sub(self._get_replacement, text)

    def delete_senders(self, text: str) -> str:
        """Return `text` as release 0.3.0 stored it: without any sender or mention."""
        return self._legacy_pattern.sub("", text)

    def _is_public(self, name: str) -> bool:
        # Only whole names are matched, and a label such as "Sipho Clinic" does not occur in the
        # messages of other members, so one organisation word is sufficient here.
        return name in self._titles or is_public_name(name) or has_organisation_word(name)

    def _get_replacement(self, match: regex.Match[str]) -> str:
        if match["handle"]:
            is_private = fold(match["handle"]) in self._private_handles
            return REDACTION_MARKER if is_private else match[0]
        name = _strip_name(match["name"] or "")
        if name and self._is_public(name):
            return regex.sub("[\u2068\u2069]", "", match[0])
        if not match[0].startswith("@") and is_used_as_common_word(match):
            return match[0]
        return REDACTION_MARKER


def format_mention(name: str) -> str:
    """Return a mention of the member `name` that `SenderRedactor` recognizes."""
    return f"@\u2068{name[:100]}\u2069"


def _list_spellings(name: str) -> set[str]:
    """Return the forms in which a message may repeat the contact name `name`."""
    plain_name = " ".join(DECORATION.sub(" ", name).split())
    if len(plain_name) < MIN_NAME_LENGTH:
        return set()
    variants = {regex.sub("['’]", apostrophe, plain_name) for apostrophe in "'’"}
    return variants | {variant.upper() for variant in variants}


def _strip_name(sender: str) -> str:
    return sender.strip("~ \u202f\u200e")


def _build_number_pattern(names: Iterable[str]) -> str:
    """Return a pattern for the names that are phone numbers, with any prefix and spacing."""
    patterns = set()
    for name in names:
        digits = regex.sub(r"\D", "", name)
        if len(digits) >= NATIONAL_DIGIT_COUNT and not regex.search(r"\p{L}", name):
            patterns.add(r"[\s()-]{0,2}".join(digits[-NATIONAL_DIGIT_COUNT:]))
    alternatives = "|".join(sorted(patterns)) or NO_MATCH
    return rf"(?:\+?\d{{1,4}}[\s(-]{{0,2}})?(?:{alternatives})(?!\d)"
