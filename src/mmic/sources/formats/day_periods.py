"""Convert an hour with a day period in any language, such as "1 après-midi", to a 24-hour clock."""

from functools import cache
from importlib import import_module

import regex

from mmic.media.text import clean_text
from mmic.media.words import list_day_periods, listed

HALF_DAYS = {"am": (0, 11), "pm": (12, 23)}


@cache
def extract_day_period(words: str) -> str:
    """Return the normalized `words` of a timestamp without fillers such as "at" and "Uhr"."""
    fillers = {clean_text(filler) for filler in listed("time_fillers")}
    period = regex.sub(r"(?<!\S)\L<fillers>(?!\S)", "", clean_text(words), fillers=fillers)
    return period.replace(" ", "")


@cache
def resolve_hour(hour: int, day_period: str) -> int | None:
    """Return `hour` on a 24-hour clock, or None if `day_period` does not determine it."""
    if not day_period or hour > 12:
        return hour
    hour_range = _load_listed_periods().get(day_period) or _load_half_days().get(day_period)
    if hour_range is None:
        return None
    # Phones disagree by an hour or two on where a period ends, so the nearer candidate is taken.
    morning_distance = _measure_distance(hour % 12, hour_range)
    afternoon_distance = _measure_distance(hour % 12 + 12, hour_range)
    if morning_distance == afternoon_distance:
        return None
    return hour % 12 if morning_distance < afternoon_distance else hour % 12 + 12


def _measure_distance(hour: int, hour_range: tuple[int, int]) -> int:
    """Return the hours between `hour` and the inclusive `hour_range`, which can span midnight."""
    first_hour, last_hour = hour_range
    if (hour - first_hour) % 24 <= (last_hour - first_hour) % 24:
        return 0
    return min((first_hour - hour) % 24, (hour - last_hour) % 24)


@cache
def _load_listed_periods() -> dict[str, tuple[int, int]]:
    listed_periods = {extract_day_period(name): hours for name, hours in list_day_periods().items()}
    return HALF_DAYS | listed_periods


@cache
def _load_half_days() -> dict[str, tuple[int, int]]:
    """Return CLDR's AM and PM of every language in dateparser, which lacks other day periods."""
    from dateparser.data import language_order

    periods: dict[str, tuple[int, int]] = {}
    for language in language_order:  # The most widely used language has precedence.
        translations = import_module(f"dateparser.data.date_translation_data.{language}").info
        for locale in [translations, *translations.get("locale_specific", {}).values()]:
            for half_day, hour_range in HALF_DAYS.items():
                for name in locale.get(half_day, []):
                    periods.setdefault(extract_day_period(name), hour_range)
    return periods
