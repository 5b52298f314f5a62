"""CSV and TSV files as numbered rows."""

import codecs
import csv
import re
from collections.abc import Iterator
from pathlib import Path

from mmic.errors import MmicError
from mmic.sources.tables.cell_text import Row

DELIMITERS = ",;\t|"
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_text(path: Path) -> str:
    """A file that is partly UTF-8 is refused: either reading of it would garble something."""
    from bs4 import UnicodeDammit  # slow to import, and one typed post has no use for it

    data = path.read_bytes()
    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if found.original_encoding != "utf-8" and not is_wide:
        text = data.decode(errors="surrogateescape")
        stray = re.search("[\udc80-\udcff]", text)
        if stray and re.search("[\x80-\ud7ff\ue000-\U0010ffff]", text):
            raise MmicError(
                f"{path.name}, line {len(LINE.findall(text[: stray.end()]))}: a character is not "
                "UTF-8, though the rest of the file is.\nRetype it, and save the file as UTF-8."
            )
    return found.unicode_markup or ""


def rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(2**31 - 1)  # over-long text is refused later, with its row
    lines = (line.group() for line in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number, line = 0, 0
    try:
        for number, row in enumerate(reader, 1):
            if reader.line_num > line + 1 and _has_swallowed_rows(row, delimiter):
                number -= 1
                raise csv.Error
            line = reader.line_num
            yield number, row
    except csv.Error:
        raise MmicError(
            f"{path.name}, row {number + 1}: a cell opens with a quotation mark on line "
            f"{line + 1}, but does not end with one.\n"
            'Put the whole cell in quotation marks and double those inside it ("").'
        ) from None


def _has_swallowed_rows(row: Row, delimiter: str) -> bool:
    """Whether a stray quotation mark ran on to another: each line would be a whole row without it.

    Prose has commas and semicolons enough to fit by chance, so there the lines must also start
    as ids do.
    """
    lines = delimiter.join(row).splitlines()
    whole = len(row) > 1 and all(line.count(delimiter) == len(row) - 1 for line in lines if line)
    ids = (line.partition(delimiter)[0] for line in lines if line)
    return whole and (delimiter == "\t" or all(re.fullmatch(r"[\w-]*\d[\w-]*", id) for id in ids))
