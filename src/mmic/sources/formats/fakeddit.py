"""Fakeddit's official tables and image folder."""

from pathlib import Path

import pandas as pd

from mmic.errors import MmicError
from mmic.settings import Layout
from mmic.sources.cells import convert, read_ids
from mmic.sources.dates import read_dates
from mmic.sources.formats.table import Format
from mmic.sources.paths import MISSING, Folder
from mmic.sources.posts import as_posts, column_of_lists, with_notes
from mmic.sources.tables.reading import Table, Wanted, read_tables

# The subreddit, domain, raw title and vote counts are absent on purpose: they give the label away.
COLUMNS = {
    "id": ["id"],
    "text": ["clean_title"],
    "date": ["created_utc"],
    "group": ["linked_submission_id"],
    "2_way_label": ["2_way_label"],
    "3_way_label": ["3_way_label"],
    "6_way_label": ["6_way_label"],
}
IMAGE_FOLDER = "public_image_set"


class Fakeddit(Format):
    columns, local, is_public_set = COLUMNS, False, True

    def tables(self, path: Path, wanted: Wanted) -> list[Table]:
        patterns = ("multimodal_*.tsv", "multimodal_only_samples/*.tsv", "*.tsv")
        files = [[path]] if not path.is_dir() else [sorted(path.glob(each)) for each in patterns]
        if not any(files):
            raise MmicError(f"{path} holds no Fakeddit table, such as multimodal_train.tsv.")
        return [table for file in next(filter(None, files)) for table in read_tables(file, wanted)]

    def posts(self, table: Table) -> pd.DataFrame:
        table.require("text")
        # A manipulated picture links to its original, whose own id then names the group.
        group = table["group"].where(table["group"] != "", table["id"])
        fields = {"id": table["id"], "text": table["text"], "group": group}
        return as_posts(pd.DataFrame(fields).assign(platform="Reddit", language="ENG"))

    def rulings(self, table: Table, layout: Layout) -> dict[str, pd.Series]:
        table.require("2_way_label")
        return {
            "id": read_ids(table),
            # Fakeddit writes 1 for true; the paper and this package write 1 for misinformation.
            "label": 1 - _classes(table, 2),
            "label_3": _classes(table, 3),
            "label_6": _classes(table, 6),
            "date": read_dates(table, layout),
        }

    def attach(self, posts: pd.DataFrame, table: Table, images: Path | None) -> pd.DataFrame:
        """Each post's picture is named by its id."""
        beside = [table.path.parent / IMAGE_FOLDER, table.path.parent.parent / IMAGE_FOLDER]
        root = images or next((folder for folder in beside if folder.is_dir()), beside[0])
        folder = Folder(root, chosen=images is not None)
        names = {file.stem: file.name for file in root.glob("*.*")}
        found = [folder.find(names[id]) if id in names else MISSING for id in posts["id"]]
        files = ([item] if isinstance(item, Path) else [] for item in found)
        notes = ([item] if isinstance(item, str) else [] for item in found)
        return with_notes(posts.assign(images=column_of_lists(files, posts.index)), notes)


def _classes(table: Table, count: int) -> pd.Series:
    field = f"{count}_way_label"
    known = {spelling: n for n in range(count) for spelling in (f"{n}", f"{n}.0")} | {"": None}

    def read(cell: str) -> int | None:
        if cell not in known:
            raise ValueError(f'{field} is "{cell[:60]}".\nIt must be from 0 to {count - 1}.')
        return known[cell]

    return convert(table, field, read).astype("Int8")
