"""Exports of Real411 complaints."""

import re

import pandas as pd

from mmic.media.text import SKIP
from mmic.settings import Layout
from mmic.sources.cells import by_code_or_name, convert, read_ids, read_verdicts
from mmic.sources.dates import read_dates
from mmic.sources.formats.table import Format
from mmic.sources.platforms import platform_name
from mmic.sources.posts import MISINFORMATION, as_posts
from mmic.sources.tables.reading import Table, fold

# Titles, overviews, rulings and tags are absent on purpose: they are written after the verdict.
COLUMNS = {
    "id": ["complaint_ref"],
    "text": ["reason", "complaint_types.reason"],
    "image": ["attachments", "attachment", "file_names"],
    "verdict": ["verdict"],
    "type": ["complaint_type", "complaint_types", "complaint_types.complaint_type"],
    "status": ["status"],
    "date": ["created_at"],
    "platform": ["source"],
    "language": ["language"],
    "group": [],
    # Read only to be struck out of the text. Other usual headings for these are known too.
    "name": ["name"],
    "email": ["email"],
    "phone": ["phone"],
}

TOPICS = {"DIS": MISINFORMATION, "HATE": "hate speech", "INC": "incitement", "JOUR": "harassment"}
TYPES = by_code_or_name(
    {
        "DIS": ["Mis- or disinformation", "Disinformation", "Misinformation"],
        "HATE": ["Hate speech"],
        "INC": ["Incitement to violence", "Incitement"],
        "JOUR": ["Journalist Harrassment", "Journalist Harassment", "Harassment"],
    }
)
OPEN = {
    "RCV": ["Received"],
    "TCR": ["Translation Check Required"],
    "DCC": ["DCC Assessment"],
    "SCR": ["Secretariat Review"],
    "FIR": ["Final Edit"],
    "NMI": ["Needs More Information"],
    "ESC": ["Escalated"],
}
CLOSED = {
    "RSV": ["Resolved", "RES"],
    "FBU": ["Out of Scope (DCC)", "Out of Scope"],
    "SET": ["Sent / Completed", "Sent", "Completed"],
    "NRV": ["Not Relevant"],
    "OSR": ["Resolved - Out of Scope"],
    "ERS": ["Escalated - Resolved"],
    "ERJ": ["Escalated - Rejected"],
}
STATUSES = by_code_or_name(OPEN | CLOSED)
LANGUAGES = by_code_or_name(
    {
        "AFR": ["Afrikaans"],
        "ENG": ["English"],
        "NBL": ["isiNdebele", "Ndebele"],
        "NSO": ["Sepedi", "Northern Sotho"],
        "SOT": ["Sesotho", "Sotho"],
        "SSW": ["siSwati", "Swati"],
        "TSO": ["Xitsonga", "Tsonga"],
        "TSN": ["Setswana", "Tswana"],
        "VEN": ["Tshivenda", "Venda"],
        "XHO": ["isiXhosa", "Xhosa"],
        "ZUL": ["isiZulu", "Zulu"],
    }
)


class Real411(Format):
    columns, local = COLUMNS, True

    def posts(self, table: Table) -> pd.DataFrame:
        table.require("text")
        topics = convert(table, "type", _topics_if_known)
        fields = {
            "id": table["id"],
            "text": table["text"].str.replace(SKIP, "", regex=True),
            "topics": topics,
            "notes": topics.isna().map({True: "its complaint type is not known", False: ""}),
            "platform": table["platform"].map(platform_name),
            "language": table["language"].map(lambda cell: LANGUAGES.get(fold(cell), cell)),
            "group": table["group"],
        }
        return as_posts(pd.DataFrame(fields))

    def rulings(self, table: Table, layout: Layout) -> dict[str, pd.Series]:
        table.require("type")
        read_topics(table)  # to be scored a post may have any type, but not to be learnt
        return {
            "id": read_ids(table),
            **read_verdicts(table, "verdict", layout, "real411"),
            "closed": convert(table, "status", _is_closed),
            "date": read_dates(table, layout),
        }


def read_topics(table: Table) -> pd.Series:
    return convert(table, "type", _topics)


def _codes(cell: str, known: dict[str, str], what: str) -> set[str]:
    """The codes in a cell, which may hold several codes or names with anything between them."""
    spelling = "|".join(sorted(known, key=len, reverse=True))
    folded = fold(re.sub(r"(?i)\band\b", "", cell))
    if not re.fullmatch(f"(?:{spelling})*+", folded):
        codes = ", ".join(dict.fromkeys(known.values()))
        raise ValueError(f'{what} "{cell[:60]}" is not known.\nUse one of {codes}, or its name.')
    return {known[word] for word in re.findall(spelling, folded)}


def _topics(cell: str) -> str:
    codes = _codes(cell, TYPES, "complaint type")
    return ",".join(topic for code, topic in TOPICS.items() if code in codes)


def _topics_if_known(cell: str) -> str | None:
    try:
        return _topics(cell)
    except ValueError:
        return None


def _is_closed(cell: str) -> bool | None:
    return not _codes(cell, STATUSES, "status").isdisjoint(CLOSED) if cell else None
