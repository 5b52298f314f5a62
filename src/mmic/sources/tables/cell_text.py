"""A cell of any type, as text."""

from collections.abc import Sequence
from datetime import date
from typing import Any

Row = Sequence[Any]


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").replace("\r", "\n").strip()
    if cell is None or cell != cell:  # NaN
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, list):
        return "\n".join(map(as_text, cell))
    return cell.isoformat() if isinstance(cell, date) else str(cell)
