"""Convert the timestamps of a WhatsApp chat to dates, or name the line that is ambiguous."""

from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise

from mmic.errors import MmicError
from mmic.sources.formats.day_periods import extract_day_period, resolve_hour
from mmic.sources.formats.whatsapp_entries import Header

# The indexes of the year, month and day in `Header.date_fields`.
FieldOrder = tuple[int, int, int]
YEAR_FIRST = (0, 1, 2)
DAY_FIRST = (2, 1, 0)
MONTH_FIRST = (2, 0, 1)
GREGORIAN_YEARS = range(2000, 2100)


def parse_dates(headers: Mapping[int, Header], file_name: str) -> dict[int, datetime]:
    """Return the date of each of `headers`, which are keyed by line number.

    The field order is the one that gives valid dates with the fewest steps back in time.
    """
    hours = _resolve_hours(headers, file_name)
    candidates = []
    invalid_line_numbers = []
    for order in _list_field_orders(list(headers.values())):
        dates = {}
        for line_number, header in headers.items():
            try:
                dates[line_number] = _build_date(header, hours[line_number], order)
            except ValueError:
                invalid_line_numbers.append(line_number)
                break
        else:
            candidates.append(dates)
    if not candidates:
        line_number = max(invalid_line_numbers)
        raise MmicError(
            f'{file_name}, line {line_number}: "{headers[line_number].timestamp}" is not a '
            "Gregorian date in the format of the other lines.\nExport the chat again."
        )
    return min(candidates, key=_count_backward_steps)


def _resolve_hours(headers: Mapping[int, Header], file_name: str) -> dict[int, int]:
    # A word that also follows an hour above 12 is a filler of a 24-hour clock.
    fillers = {extract_day_period(header.words) for header in headers.values() if header.hour > 12}
    hours = {}
    for line_number, header in headers.items():
        day_period = extract_day_period(header.words)
        hour = resolve_hour(header.hour, day_period)
        if hour is None and day_period not in fillers:
            raise MmicError(
                f'{file_name}, line {line_number}: the hour of "{header.timestamp}" is ambiguous, '
                "because its day period is unknown.\nAdd the period under day_periods in the "
                "project's words.yaml, or set the phone to a 24-hour clock and export again."
            )
        hours[line_number] = header.hour if hour is None else hour
    return hours


def _list_field_orders(headers: list[Header]) -> list[FieldOrder]:
    """Return the possible orders, the preferred one first."""
    if headers and len(headers[0].date_fields[0]) == 4:
        return [YEAR_FIRST]
    if any(map(_has_us_format, headers)):
        return [MONTH_FIRST, DAY_FIRST]
    return [DAY_FIRST, MONTH_FIRST]


def _has_us_format(header: Header) -> bool:
    fields = header.date_fields
    return header.date_separator == "/" and len(fields[0]) == 1 and len(fields[2]) == 2


def _build_date(header: Header, hour: int, order: FieldOrder) -> datetime:
    year, month, day = (int(header.date_fields[index]) for index in order)
    if year < 100:
        year += 2000
    if year not in GREGORIAN_YEARS:
        raise ValueError(f"year {year} is in another calendar")
    return datetime(year, month, day, hour, header.minute, header.second)


def _count_backward_steps(dates: Mapping[int, datetime]) -> int:
    return sum(earlier.date() > later.date() for earlier, later in pairwise(dates.values()))
