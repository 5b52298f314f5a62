"""Writing tables that people open in a spreadsheet."""

import re
from numbers import Number
from pathlib import Path

import pandas as pd

from mmic.files import replacing

FORMULA_START = r"(\s*[=+\-@]|[\t\r])"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text = format_csv(table)
    with replacing(path) as staging_path:
        # Excel needs the byte-order mark to read accents, and plain files are spared it.
        staging_path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def format_csv(table: pd.DataFrame) -> str:
    """Prefix an apostrophe to each header and cell that a spreadsheet would run as a formula."""
    escaped = table.copy()
    for index, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufcmM":
            cells = [_escape_formula(cell) for cell in table.iloc[:, index]]
            escaped.isetitem(index, pd.Series(cells, table.index, dtype=object).array)
    headers = [_escape_formula(name) for name in table.columns]
    return str(escaped.to_csv(index=False, header=headers, lineterminator="\n"))


def _escape_formula(value: object) -> object:
    if not isinstance(value, Number) and re.match(FORMULA_START, str(value)):
        return f"'{value}"
    return value


def unescaped(cells: pd.Series) -> pd.Series:
    """Cells as they were before `write_csv`."""
    return cells.str.replace(f"^'{FORMULA_START}", r"\1", regex=True)


def write_xlsx(table: pd.DataFrame, path: Path) -> None:
    """Text cells are stored as text, so they need no apostrophe."""
    from xlsxwriter import Workbook

    with replacing(path) as staging_path, Workbook(staging_path) as book:
        sheet = book.add_worksheet()
        header_format = book.add_format({"bold": True})
        for column_index, (name, cells) in enumerate(table.items()):
            sheet.write_string(0, column_index, str(name), header_format)
            for row_index, cell in enumerate(cells.tolist(), 1):
                if pd.isna(cell) or cell == "":
                    continue
                if isinstance(cell, str):
                    sheet.write_string(row_index, column_index, cell)
                else:
                    sheet.write(row_index, column_index, cell)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
        sheet.autofit(400)
