"""Erasing what a workbook keeps of a row outside its cells: comments and link targets."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from typing import Any

from openpyxl.worksheet.cell_range import CellRange

Element = Any  # lxml has no type annotations
RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def get_relationships_name(sheet_name: str) -> str:
    directory, file_name = posixpath.split(sheet_name)
    return f"{directory}/_rels/{file_name}.rels"


def erase_annotations(
    parts: Mapping[str, Element],
    sheet_name: str,
    erased_rows: Collection[int],
    is_quotation: Callable[[str], bool],
) -> None:
    """Erase the comments and links on `erased_rows`, and the comments that quote the post.

    Args:
        parts: The workbook's parsed XML files by name. They are changed in place.
        sheet_name: The name of one worksheet among `parts`.
        erased_rows: The numbers of its rows that were emptied.
        is_quotation: Selects the comments on other rows to erase.
    """
    relationships = parts.get(get_relationships_name(sheet_name), [])
    link_ids = set()
    for link in parts[sheet_name].iter("{*}hyperlink"):
        if _is_within(link, erased_rows):
            link_ids.add(link.get(RELATIONSHIP_ID))
            link.attrib.pop("display", None)
            link.attrib.pop("tooltip", None)
    for relationship in relationships:
        if relationship.get("Id") in link_ids:
            relationship.set("Target", "about:blank")
        path = posixpath.join(posixpath.dirname(sheet_name), relationship.get("Target"))
        part = parts.get(posixpath.normpath(path).lstrip("/"))
        for comment in [] if part is None else part.iter("{*}comment", "{*}threadedComment"):
            if _is_within(comment, erased_rows) or is_quotation("".join(comment.itertext())):
                for element in comment.iter():
                    element.text = None


def _is_within(element: Element, row_numbers: Collection[int]) -> bool:
    area = CellRange(element.get("ref"))
    return all(number in row_numbers for number in range(area.min_row, area.max_row + 1))
