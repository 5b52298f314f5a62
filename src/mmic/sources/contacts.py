"""Redact a complainant's own name, phone number and email address in the complaint's text."""

import re
from collections.abc import Callable, Iterator

import pandas as pd
import regex

from mmic.media.text import REDACTION_MARKER
from mmic.sources.names import (
    TITLES,
    is_listed_organisation,
    is_public_name,
    is_used_as_common_word,
)
from mmic.sources.tables.reading import Table, fold, reread

WHOSE = r"(?:(?:complainant|reporter|submitter|sender|contact|your)s?)"
HEADING = re.compile(
    rf"""(?x) {WHOSE}? (?:
        (?P<name> (?:full|first|last|sur|given|family)?names? (?:andsurname)? | naam | complainant )
      | e(?:mail|pos)(?:add?ress?)? | contact(?:details|number|no)?
      | (?:(?:tele|cell|mobile)?phone|cell|mobile|tel|whatsapp|msisdn)(?:numbers?|no|nr)?
    ) \d?"""
)
EMAIL = regex.compile(r"[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
NAME = regex.compile(r"\p{L}[\p{L}\p{M}'’]+")
PARTICLES = {"van", "der", "den", "de", "du", "le", "la", "von", "the", "of", "and"}
NO_NAMES = {"anonymous", "anon", "unknown", "none", "skip", "na", "null"}
REGION = "ZA"  # of a number without a country code


def contact_headings(table: Table) -> list[str]:
    """Outside Real411's exports, a name with no address or number may be the post's author."""
    named = [table.taken[field] for field in ("name", "email", "phone") if field in table.taken]
    found = {heading: m for heading in table.headings if (m := HEADING.fullmatch(fold(heading)))}
    is_form = "type" in table or named or any(not m["name"] for m in found.values())
    return list(dict.fromkeys([*named, *found])) if is_form else []


def redact_contacts(texts: pd.Series, table: Table) -> pd.Series:
    """Replace each row's own complainant in `texts` with `REDACTION_MARKER`.

    Other people's details stay, because a scam's phone number is part of the claim. So do the
    names of organisations.
    """
    return _replace_contacts(texts, table, REDACTION_MARKER, _redact_name)


def delete_contacts(texts: pd.Series, table: Table) -> pd.Series:
    """Return `texts` as release 0.3.0 stored them: without any complainant, and without markers."""
    return _replace_contacts(texts, table, "", _delete_name)


def redacted(text: str) -> str:
    """Without anyone's phone number or email address."""
    for _, written in _phone_numbers(text):
        text = text.replace(written, "…")
    return EMAIL.sub("…", text)


def _replace_contacts(
    texts: pd.Series, table: Table, marker: str, replace_name: Callable[[str, str], str]
) -> pd.Series:
    headings = contact_headings(table)
    if not headings:
        return texts
    cells = reread(table, {heading: [heading] for heading in headings}).cells.loc[texts.index]
    name_headings = [heading for heading in headings if _is_name_heading(heading, table)]
    rows = zip(texts, cells[name_headings].to_numpy(), cells.to_numpy(), strict=True)
    results = []
    for text, name_cells, contact_cells in rows:
        details = " ; ".join(contact_cells)
        display_names = re.findall(r"([^;<]*)<", EMAIL.sub(";", details))
        result = _replace_addresses_and_numbers(text, details, marker)
        result = replace_name(result, " ".join([*name_cells, *display_names]))
        results.append(text if result == text else result.strip())
    return pd.Series(results, texts.index, dtype="str")


def _is_name_heading(heading: str, table: Table) -> bool:
    match = HEADING.fullmatch(fold(heading))
    return heading == table.taken.get("name") or bool(match and match["name"])


def _replace_addresses_and_numbers(text: str, details: str, marker: str) -> str:
    for address in EMAIL.findall(details):
        text = regex.sub(regex.escape(address), marker, text, flags=regex.I)
    if not re.search(r"\d", text):
        return text
    contact_numbers = set(_own_numbers(EMAIL.sub(";", details)))
    if not contact_numbers:
        return text
    for number, number_text in _phone_numbers(text):
        spellings = [number[-9:], f"{int(number):.5E}", f"{int(number[-9:]):.5E}"]
        if not contact_numbers.isdisjoint(spellings):
            text = text.replace(number_text, marker)
    return text


def _own_numbers(details: str) -> Iterator[str]:
    """A spreadsheet drops a number's 0 or +, adds ".0", or rounds it to 2.78256E+10."""
    for rounded in re.findall(r"\b\d[.,]\d+E\+\d\d\b", details, re.I):
        yield f"{float(rounded.replace(',', '.')):.5E}"
    details = re.sub(r"(?<=\d{9})[.,]0+\b", "", details)
    yield from (digits[-9:] for digits in re.findall(r"\d{9,15}", details))
    yield from (number[-9:] for number, _ in _phone_numbers(details))


def _phone_numbers(text: str) -> Iterator[tuple[str, str]]:
    """Each number's digits with its country code, and how it is written."""
    from phonenumbers import Leniency, PhoneNumberMatcher

    for found in PhoneNumberMatcher(text, REGION, Leniency.POSSIBLE):
        yield f"{found.number.country_code}{found.number.national_number}", found.raw_string


def _redact_name(text: str, name: str) -> str:
    if is_public_name(name.strip()):
        return text

    def get_replacement(match: regex.Match[str]) -> str:
        if is_listed_organisation(match[0]):  # The complainant can be "Ann (Eskom)".
            return match[0]
        if not match["signature"] and is_used_as_common_word(match):
            return match[0]
        return REDACTION_MARKER

    return regex.sub(_build_name_pattern(name), get_replacement, text)


def _delete_name(text: str, name: str) -> str:
    return regex.sub(_build_name_pattern(name), "", text)


def _build_name_pattern(name: str) -> str:
    """Return a pattern for any parts of `name`.

    One part alone can be a common word, so it must be capitalized, end the text as a signature,
    or follow "my name is".
    """
    parts = [part for part in NAME.findall(name) if fold(part) not in TITLES | NO_NAMES]
    main_parts = [part for part in parts if part.lower() not in PARTICLES]
    if not main_parts:
        return "(?!)"
    any_part = "(?:" + "|".join(map(regex.escape, parts)) + ")"
    main_part = "(?:" + "|".join(map(regex.escape, main_parts)) + ")"
    title = rf"(?:(?:{'|'.join(sorted(TITLES - {'me'}))})\.?\s+)"
    return rf"""(?ix) (?<![\w@./]) (?:
        {title}? (?:{any_part}[\s-]+){{1,5}}{main_part} | {title}{main_part}
      | (?<=(?:[,.!?\n–-]|regards|thanks|from)\s*) (?P<signature>{main_part}) (?=\W*$)
      | (?<=(?:name\sis|I\sam)\s) (?P<signature>{main_part})
      | (?=(?-i:\p{{Lu}})){main_part}
    ) (?![\w@])"""
