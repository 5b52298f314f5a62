"""Reading a column of dates, however they are written."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from mmic.settings import Layout
from mmic.sources.cells import convert
from mmic.sources.tables.reading import Table, fold

EXCEL_EPOCH = datetime(1899, 12, 30)
DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
TWITTER = "%a %b %d %H:%M:%S %z %Y"
LANGUAGES = ["en", "af", "zu"]  # those of South Africa's that dateparser has


def read_dates(table: Table, layout: Layout) -> pd.Series:
    """Day first, unless the layout says otherwise or one date can only be month first."""
    pairs = [found for found in map(DAY_AND_MONTH.search, table["date"].unique()) if found]
    month_first = layout.month_first or any(int(pair[3]) > 12 for pair in pairs)
    zone = ZoneInfo(layout.time_zone)

    def date(cell: str) -> datetime | None:
        if fold(cell) in {"", "na", "nat", "null", "none", "unknown"}:
            return None
        if month_first and (pair := DAY_AND_MONTH.search(cell)) and int(pair[1]) > 12:
            raise ValueError(
                f'date "{cell[:60]}" has the day first, but others have the month first.\n'
                "Write the dates as 2021-03-31."
            )
        with suppress(ValueError, OverflowError):
            if moment := _parse(cell, month_first):
                return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
        raise ValueError(f'"{cell[:60]}" is not a date.\nWrite it as 2021-03-31.')

    return convert(table, "date", date)


def _parse(cell: str, month_first: bool) -> datetime | None:
    if re.fullmatch(r"(\d{9,10}|\d{12,13})(\.\d+)?", cell):  # seconds, or milliseconds
        return datetime.fromtimestamp(float(cell) / (1000 if float(cell) > 1e11 else 1), UTC)
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        return EXCEL_EPOCH + timedelta(seconds=round(float(cell.replace(",", ".")) * 86_400))
    with suppress(ValueError):  # a thousand times as quick
        return datetime.fromisoformat(cell)
    if len(cell) > 100 or re.match(r"\d{4}[/.-](1[3-9]|[2-9]\d)", cell):  # it would swap these
        return None
    order = "YMD" if re.match(r"\d{4}\b", cell) else "MDY" if month_first else "DMY"
    cell = re.sub(r"\b(\d{1,2})h(\d\d)\b", r"\1:\2", cell)  # 10h30
    with suppress(ValueError):
        return datetime.strptime(cell, TWITTER)
    moment: datetime | None = _parser(order).get_date_data(cell).date_obj
    return moment


@cache
def _parser(order: str) -> Any:
    from dateparser import DateDataParser

    # Nothing is taken from today's date, so that a file reads the same on any day.
    settings: Any = {
        "DATE_ORDER": order,
        "PARSERS": ["absolute-time"],
        "REQUIRE_PARTS": ["month", "year"],
        "PREFER_DAY_OF_MONTH": "first",
    }
    return DateDataParser(LANGUAGES, settings=settings)
