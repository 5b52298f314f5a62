"""Every format that `mmic add` and `mmic predict` read."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mmic.errors import MmicError

if TYPE_CHECKING:
    from mmic.sources.formats.table import Format

# The name that users type, and the file and class in this folder. The first wins a tie.
FORMATS = {
    "table": "table:Format",
    "real411": "real411:Real411",
    "fakeddit": "fakeddit:Fakeddit",
    "fact-checks": "fact_checks:FactChecks",
    "whatsapp": "whatsapp:WhatsApp",
    "telegram": "telegram:Telegram",
}


def source_format(name: str) -> Format:
    if name not in FORMATS:
        raise MmicError(f'There is no format "{name}" (there are: {", ".join(FORMATS)}).')
    found: Format = resolve_name(f"mmic.sources.formats.{FORMATS[name]}")()
    return found


def recognised(path: Path) -> str | None:
    """The format that a file's content leaves no doubt about, if any."""
    return next((name for name in FORMATS if source_format(name).recognises(path)), None)
