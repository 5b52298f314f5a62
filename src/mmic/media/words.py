"""The words of notes and of apps, in every language: the package's lists, and the project's."""

from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, RootModel

from mmic.media.text import clean_text
from mmic.project import Project
from mmic.settings import Section, read_yaml, validated

Hour = Annotated[int, Field(ge=0, le=23)]


class Words(Section):
    notes: str | list[str] = ""
    pointers: str | list[str] = ""
    labels: list[str] = []
    buttons: list[str] = []
    asides: list[str] = []
    violence: list[str] = []
    money: list[str] = []
    voting: list[str] = []
    organisations: list[str] = []
    organisation_words: list[str] = []
    generic_words: list[str] = []
    relationships: list[str] = []
    ambiguous_names: list[str] = []
    months: list[str] = []
    phrase_starters: list[str] = []
    time_fillers: list[str] = []
    day_periods: dict[str, tuple[Hour, Hour]] = {}


Languages = RootModel[dict[str, Words]]


@cache
def _lists() -> list[Words]:
    project, found = Project.nearest(), list[Words]()
    for file in [Path(__file__).with_name("words.yaml"), *([project.words] if project else [])]:
        if file.exists():
            found += validated(Languages, read_yaml(file), f"{file.name}, ").root.values()
    return found


def listed(kind: str) -> list[str]:
    entries = (getattr(words, kind) for words in _lists())
    return [each for own in entries for each in ([own] if isinstance(own, str) else own)]


def list_day_periods() -> dict[str, tuple[int, int]]:
    """Return the first and last hour of each day period. The project's entries have precedence."""
    return {name: hours for words in _lists() for name, hours in words.day_periods.items()}


@cache
def pointers() -> frozenset[str]:
    """Words with which a comment points at the attachment."""
    return frozenset(clean_text(" ".join(listed("pointers"))).split())


@cache
def empty_words() -> frozenset[str]:
    """A text made of these says nothing of its own."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # Slow to import.

    return pointers().union(ENGLISH_STOP_WORDS, clean_text(" ".join(listed("notes"))).split())
