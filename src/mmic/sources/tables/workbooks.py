"""A workbook's visible sheets as rows, with a merged cell's value in each of its rows."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mmic.errors import MmicError
from mmic.sources.tables.cell_text import Row, as_text

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
MAX_UNPACKED_BYTES = 1_000_000_000
MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
PICTURE = re.compile(r"(?:xl/media|Pictures)/.")

Cells = dict[int, dict[int, str]]  # by row and column, from 0; only those that hold something
Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: Cells
    merged: list[Range]

    def readings(self) -> list[Iterator[tuple[int, Row]]]:
        return [self._rows()]

    def _rows(self) -> Iterator[tuple[int, Row]]:
        """Only downwards: a title or a text that is merged across columns is still one cell."""
        for (top, left), (bottom, _) in self.merged:
            if value := self.cells.get(top, {}).get(left):
                for row in self.cells.keys() & range(top + 1, min(bottom, max(self.cells)) + 1):
                    self.cells[row][left] = value
        for row, cells in sorted(self.cells.items()):
            yield row + 1, [cells.get(column, "") for column in range(max(cells) + 1)]


def read_sheets(path: Path) -> list[Sheet]:
    if sum(entry.file_size for entry in _entries(path)) > MAX_UNPACKED_BYTES:
        raise MmicError(f"{path.name} unpacks to more than 1 GB. Save it as CSV.")
    try:
        return list(_xlsx(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _older(path))
    except OSError:
        raise
    except Exception as error:  # a damaged workbook fails in a dozen ways
        raise MmicError(f"{path.name} cannot be read: {error}\nExport it again.") from None


def unread_pictures(path: Path) -> list[str]:
    """A warning, if any were pasted in: nothing says reliably which post each belongs to."""
    entries = _entries(path) if path.suffix.lower() in SUFFIXES else []
    count = sum(bool(PICTURE.match(entry.filename)) for entry in entries)
    warning = (
        f"WARNING: {count:,} pictures are pasted into {path.name}, and were not read. "
        "Save each as a file, and name it in the column of attachments."
    )
    return [warning] if count else []


def _entries(path: Path) -> list[Any]:
    if not is_zipfile(path):
        return []
    with ZipFile(path) as archive:
        return archive.infolist()


def _xlsx(path: Path) -> Iterator[Sheet]:
    """Streamed, because calamine needs memory for every cell up to the last stray one."""
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file, ZipFile(path) as parts:
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # the stated ones may be wrong
                found = MERGED.findall(parts.read(sheet._worksheet_path))
                corners = (range_boundaries(cells.decode()) for cells in found)
                merged = [((t - 1, s - 1), (b - 1, e - 1)) for s, t, e, b in corners]
                yield Sheet(sheet.title, _filled(sheet.values), merged)


def _older(path: Path) -> Iterator[Sheet]:
    merges = path.suffix.lower() == ".xls"  # calamine finds none in ODS
    with CalamineWorkbook.from_path(path) as book:
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                cells = _filled(sheet.to_python(skip_empty_area=False))
                yield Sheet(about.name, cells, sheet.merged_cell_ranges if merges else [])


def _filled(rows: Any) -> Cells:
    found = (
        {n: text for n, cell in enumerate(row) if cell is not None and (text := as_text(cell))}
        for row in rows
    )
    return {number: cells for number, cells in enumerate(found) if cells}
