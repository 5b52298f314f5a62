"""One name for each platform, however a table spells it."""

from mmic.sources.cells import by_code_or_name
from mmic.sources.tables.reading import fold

# By Real411's codes.
PLATFORMS = {
    "WHT": "WhatsApp",
    "FCB": "Facebook",
    "TWIT": "Twitter",
    "ISG": "Instagram",
    "YOU": "YouTube",
    "OTW": "Other Website",
    "RTV": "Radio / TV",
    "PLA": "Political Ad",
    "OTH": "Other",
}
CODES = by_code_or_name({code: [name] for code, name in PLATFORMS.items()})
NAMES = {spelling: PLATFORMS[code] for spelling, code in CODES.items()}
NAMES |= {fold(name): name for name in ("Telegram", "TikTok", "SMS", "Email")}
NAMES |= {"wa": "WhatsApp", "fb": "Facebook", "x": "Twitter", "ig": "Instagram"}


def platform_name(cell: str) -> str:
    return NAMES.get(fold(cell), cell)
