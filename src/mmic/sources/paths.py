"""Finding the files that a table's cells name, without leaving the folder that may be read."""

import re
import unicodedata
from pathlib import Path, PureWindowsPath

import pandas as pd

from mmic.errors import MmicError
from mmic.sources.posts import MAX_ATTACHMENTS, column_of_lists, with_notes
from mmic.sources.tables.reading import Table

SEPARATOR = re.compile(r"[;|\n]|(?<=\.\w{3}),|(?<=\.\w{4}),")
# Airtable and NocoDB write each attachment as "name.jpg (address)".
ADDRESS = re.compile(r"(?<=\w) ?\((?:https?://|/?(?:download|dltemp)/).*?\)\s*(?:,|;|$)", re.M)
MISSING = "an attachment was not found"
OUTSIDE = "an attachment lies outside the folder that may be read"
TOO_MANY = f"it has more than {MAX_ATTACHMENTS} attachments"


class Folder:
    """The folder under which attachments are looked up, as Windows would: in any letter case."""

    def __init__(self, root: Path, chosen: bool) -> None:
        if chosen and not root.is_dir():
            raise MmicError(f"{root} is not a folder.")
        self.root = root.resolve()
        self.chosen = chosen  # named by the user, so it may replace the start of each path
        self._listings: dict[Path, dict[str, Path]] = {}

    def find(self, name: str) -> Path | str:
        """The file, or why there is none."""
        if re.match(r"https?://", name, re.I):
            return "an attachment is a web address, which is never fetched"
        written = PureWindowsPath(name)  # understands both kinds of slash
        parts = written.parts[bool(written.anchor) :]
        options = [self.root / name, self._walk(parts)]
        if written.anchor or self.chosen:  # a path from another computer keeps its tail
            options += [self._walk(parts[start:]) for start in range(1, len(parts))]
        try:
            found = [option.resolve() for option in options if option.is_file()]
        except (OSError, ValueError):  # text that cannot be a file name
            return MISSING
        inside = [path for path in found if path.is_relative_to(self.root)]
        return inside[0] if inside else OUTSIDE if found else MISSING

    def _walk(self, parts: tuple[str, ...]) -> Path:
        path = self.root
        for part in parts:
            path = self._listing(path).get(_comparable(part), path / part)
        return path

    def _listing(self, folder: Path) -> dict[str, Path]:
        if folder not in self._listings:
            self._listings[folder] = {_comparable(path.name): path for path in folder.glob("*")}
        return self._listings[folder]


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def with_attachments(posts: pd.DataFrame, table: Table, images: Path | None) -> pd.DataFrame:
    """Fill `images` with the files named in a column, and `notes` with why some are absent."""
    folder = Folder(images or table.path.parent, chosen=images is not None)
    found = {cell: _find_all(folder, cell) for cell in table["image"].unique()}
    rows = [found[cell] for cell in table["image"]]
    files = ([item for item in row if isinstance(item, Path)] for row in rows)
    notes = ([item for item in row if isinstance(item, str)] for row in rows)
    return with_notes(posts.assign(images=column_of_lists(files, posts.index)), notes)


def _find_all(folder: Folder, cell: str) -> list[Path | str]:
    parts = SEPARATOR.split(ADDRESS.sub(";", cell))
    names = [name for part in parts if (name := part.strip(" \t\"'[]"))]
    if len(names) > MAX_ATTACHMENTS:
        return [TOO_MANY]
    if names and names != [cell] and isinstance(whole := folder.find(cell), Path):
        return [whole]
    found = {name: folder.find(name) for name in names}
    return [missing(name) if each == MISSING else each for name, each in found.items()]


def missing(name: str) -> str:
    return f"{MISSING} ({PureWindowsPath(name).name[:60].replace(';', ',')})"
