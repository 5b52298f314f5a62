"""Erasing rows from workbooks and Parquet files.

A workbook's row is emptied in its XML, so that formulas, styles and other sheets do not change.
"""

import io
import re
from collections.abc import Callable, Iterator
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
from lxml import etree
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange
from python_calamine import CalamineWorkbook

from mmic.sources.erasure.archives import rewrite_zip
from mmic.sources.erasure.matching import RowPredicate
from mmic.sources.erasure.text_files import list_cells
from mmic.sources.erasure.workbook_annotations import Element, erase_annotations

SHARED_STRINGS = "xl/sharedStrings.xml"
WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
PART = re.compile(r"xl/(?:sharedStrings|worksheets/|.*[cC]omments).*\.(?:xml|rels)")
ODS_CONTENT = "content.xml"
ODS_THUMBNAIL = "Thumbnails/thumbnail.png"


def erase_parquet_rows(data: bytes, should_erase: RowPredicate) -> bytes:
    table = pq.read_table(pa.BufferReader(data))
    is_kept = [not should_erase(list_cells(row)) for row in table.to_pylist()]
    if all(is_kept):
        return data
    output = io.BytesIO()
    pq.write_table(table.filter(pa.array(is_kept)), output)
    return output.getvalue()


def has_xls_row(data: bytes, predicate: RowPredicate) -> bool:
    """Return whether a row matches. No maintained library can edit this format."""
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        sheets = [workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names]
    return sum(predicate(list_cells(row)) for rows in sheets for row in rows) > 0


def erase_ods_rows(data: bytes, should_erase: RowPredicate) -> bytes:
    with ZipFile(io.BytesIO(data)) as archive:
        content = _parse_xml(archive.read(ODS_CONTENT))
    erased_rows = [
        row
        for row in content.iter("{*}table-row")
        if should_erase(["\n".join(map(_read_paragraph, cell.iter("{*}p"))) for cell in row])
    ]
    for row in erased_rows:
        for cell in row:
            layout = {name: value for name, value in cell.items() if "value" not in name}
            cell.clear()
            cell.attrib.update(layout)
    if not erased_rows:
        return data
    return rewrite_zip(data, {ODS_CONTENT: _serialize_xml(content), ODS_THUMBNAIL: b""})


def erase_xlsx_rows(
    data: bytes, should_erase: RowPredicate, is_quotation: Callable[[str], bool]
) -> bytes:
    """Empty the rows that match in every sheet, with their comments and links.

    `is_quotation` selects the comments and the formula results to erase in the other rows.
    """
    with ZipFile(io.BytesIO(data)) as archive:
        parts = {n: _parse_xml(archive.read(n)) for n in archive.namelist() if PART.fullmatch(n)}
    original_parts = {name: _serialize_xml(part) for name, part in parts.items()}
    sheet_names = [name for name in parts if WORKSHEET.fullmatch(name)]
    string_items = list(parts[SHARED_STRINGS].iter("{*}si")) if SHARED_STRINGS in parts else []
    shared_strings = list(map(_read_rich_text, string_items))
    erased_rows = {
        name: _erase_sheet_rows(parts[name], shared_strings, should_erase) for name in sheet_names
    }
    for name in sheet_names:
        erase_annotations(parts, name, erased_rows[name], is_quotation)
        for formula in parts[name].iter("{*}f"):
            result = formula.getparent().find("{*}v")
            if result is not None and is_quotation(result.text or ""):
                result.text = None
    if any(erased_rows.values()):
        used_indexes = {
            index for name in sheet_names for index in _list_string_indexes(parts[name])
        }
        for index, item in enumerate(string_items):
            if index not in used_indexes:
                item.clear()
                etree.SubElement(item, etree.QName(etree.QName(item).namespace, "t"))
    new_parts = {name: _serialize_xml(part) for name, part in parts.items()}
    edits = {name: part for name, part in new_parts.items() if part != original_parts[name]}
    return rewrite_zip(data, edits) if edits else data


def extract_package_texts(data: bytes) -> Iterator[str]:
    """Yield the text of each XML file in an Office or OpenDocument file."""
    with ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name.endswith(".xml"):
                root = _parse_xml(archive.read(name))
                # A word processor splits a paragraph into runs. A pivot cache uses attributes.
                yield from map(_read_paragraph, root.iter("{*}p", "{*}si", "{*}comment"))
                yield from (item.get("v", "") for item in root.iter("{*}s"))


def _erase_sheet_rows(
    sheet: Element, shared_strings: list[str], should_erase: RowPredicate
) -> set[int]:
    """Empty the rows that match, and return their numbers."""
    rows = {int(row.get("r", number)): row for number, row in enumerate(sheet.iter("{*}row"), 1)}
    cells = {cell.get("r"): cell for cell in sheet.iter("{*}c")}
    merges = [(merge, CellRange(merge.get("ref"))) for merge in sheet.iter("{*}mergeCell")]
    merged_cells: dict[int, list[Element]] = {}
    for _, area in merges:
        anchor = cells.get(f"{get_column_letter(area.min_col)}{area.min_row}")
        for number in range(area.min_row + 1, min(area.max_row, max(rows, default=0)) + 1):
            if anchor is not None:
                merged_cells.setdefault(number, []).append(anchor)
    erased_numbers = set()
    for number, row in rows.items():
        row_cells = [*row.iter("{*}c"), *merged_cells.get(number, [])]
        if should_erase([_read_cell(cell, shared_strings) for cell in row_cells]):
            erased_numbers.add(number)
    for merge, area in merges:
        if area.min_row in erased_numbers:
            _move_merged_value(merge, area, rows, erased_numbers)
    for number in erased_numbers:
        for cell in rows[number].iter("{*}c"):
            cell.attrib.pop("t", None)
            for value in list(cell.iterchildren("{*}v", "{*}is")):
                cell.remove(value)
    return erased_numbers


def _move_merged_value(
    merge: Element, area: CellRange, rows: dict[int, Element], erased_numbers: set[int]
) -> None:
    """Give the value of a merged cell, whose top row is erased, to the first row that stays."""
    kept_numbers = [n for n in rows if area.min_row < n <= area.max_row and n not in erased_numbers]
    column = get_column_letter(area.min_col)
    anchor = rows[area.min_row].find(f"{{*}}c[@r='{column}{area.min_row}']")
    if not kept_numbers or anchor is None:
        return
    row = rows[kept_numbers[0]]
    address = f"{column}{kept_numbers[0]}"
    for covered_cell in row.findall(f"{{*}}c[@r='{address}']"):
        row.remove(covered_cell)
    anchor.set("r", address)
    row.append(anchor)
    row[:] = sorted(row, key=lambda cell: (len(cell.get("r", "")), cell.get("r", "")))
    merge.set("ref", f"{address}:{get_column_letter(area.max_col)}{area.max_row}")


def _read_cell(cell: Element, shared_strings: list[str]) -> str:
    value = cell.findtext("{*}v")
    if value is None:
        return _read_rich_text(cell)
    return shared_strings[int(value)] if cell.get("t") == "s" else str(value)


def _read_rich_text(element: Element) -> str:
    return "".join(run.text or "" for run in element.iter("{*}t")).replace("_x000D_", "\r")


def _read_paragraph(paragraph: Element) -> str:
    return "".join(paragraph.itertext())


def _list_string_indexes(sheet: Element) -> Iterator[int]:
    for cell in sheet.iter("{*}c"):
        if cell.get("t") == "s" and cell.findtext("{*}v"):
            yield int(cell.findtext("{*}v"))


def _parse_xml(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def _serialize_xml(root: Element) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))
