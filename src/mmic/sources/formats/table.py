"""Any table of posts. Other formats start from this one."""

from pathlib import Path

import pandas as pd

from mmic.errors import OptionError
from mmic.settings import Layout
from mmic.sources.cells import read_ids, read_verdicts
from mmic.sources.dates import read_dates
from mmic.sources.paths import with_attachments
from mmic.sources.posts import as_posts
from mmic.sources.tables.reading import Table, Wanted, all_columns, fold, read_tables
from mmic.sources.tables.workbooks import unread_pictures

COLUMNS = {
    "id": ["id"],
    "text": ["text"],
    "image": ["image", "images"],
    "label": ["label", "verdict"],
    "date": ["date"],
    "platform": ["platform"],
    "language": ["language"],
    "group": [],  # only when named: a column called "group" may well be a WhatsApp group
}


class Format:
    columns: Wanted = COLUMNS
    local: bool | None = None  # what its posts are unless the user says; None asks, if in doubt
    is_public_set = False  # no other format's files may join its source
    takes_exports = True  # a table in the inbox may join its source

    def recognises(self, path: Path) -> bool:
        return False

    def remarks(self, path: Path) -> list[str]:
        """What the user should know of a file that has been read."""
        return unread_pictures(path)

    def tables(self, path: Path, wanted: Wanted) -> list[Table]:
        return read_tables(path, wanted)

    def posts(self, table: Table) -> pd.DataFrame:
        """All that is needed to score them."""
        table.require("text", "image")
        if "text" not in table and _has_sentences(table):
            table.require("text")
        fields = {field: table[field] for field in ("id", "text", "platform", "language", "group")}
        return as_posts(pd.DataFrame(fields))

    def rulings(self, table: Table, layout: Layout) -> dict[str, pd.Series]:
        """The further columns that are needed to learn from them."""
        if {"label", "verdict"} <= set(map(fold, table.headings)) and "label" not in layout.columns:
            raise OptionError(
                f'{table.name} has both "label" and "verdict", and one may be a model\'s guess.',
                option_hint=(
                    "Say which holds the rulings: --column label=verdict or --column label=label."
                ),
                inbox_hint="Name the right one as {settings}.columns.label in params.yaml.",
            )
        return {
            "id": read_ids(table),
            **read_verdicts(table, "label", layout, "table"),
            "date": read_dates(table, layout),
        }

    def attach(self, posts: pd.DataFrame, table: Table, images: Path | None) -> pd.DataFrame:
        return with_attachments(posts, table, images)


def _has_sentences(table: Table) -> bool:
    """A table of pictures needs no text, unless one of its unread columns seems to hold it."""
    others = all_columns(table).drop(columns=list(table.taken.values()))
    return any(
        cells.str.contains(r"[^\W\d]{2}\s+[^\W\d]+\s+[^\W\d]{2}").any()
        for _, cells in others.items()
    )
