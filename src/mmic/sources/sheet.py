"""A sheet from `mmic predict` in which a desk has ruled. Its `label` is the model's guess."""

import pandas as pd

from mmic.errors import MmicError
from mmic.files import digest
from mmic.settings import Layout
from mmic.sources.cells import read_ids, read_verdicts
from mmic.sources.dates import read_dates
from mmic.sources.formats import real411
from mmic.sources.posts import as_posts
from mmic.sources.tables.reading import Table, Wanted, fold
from mmic.sources.tables.writing import unescaped

MODEL_COLUMNS = {"probability", "needsreview", "imagetext", "ruledbefore", "texteffect", "keywords"}
COLUMNS = {
    **{field: [field] for field in ("id", "text", "image", "verdict", "platform", "language")},
    "date": ["date", *real411.COLUMNS["date"]],
    "type": real411.COLUMNS["type"],
    "group": [],
}


def fits(table: Table) -> bool:
    """Two of its columns are enough, since people delete those that they do not read."""
    return len(MODEL_COLUMNS.intersection(map(fold, table.headings))) >= 2


def columns(layout: Layout) -> Wanted:
    """The input's own columns keep their headings in the sheet."""
    own = {"verdict": layout.columns.get("label", "label"), **layout.columns}
    return COLUMNS | {
        field: [*COLUMNS[field], own[field]]
        for field in ("verdict", "date", "type", "group")
        if fold(own.get(field, "label")) != "label"
    }


def posts(table: Table, layout: Layout, section: str) -> pd.DataFrame:
    if "verdict" not in table:
        raise MmicError(
            f'{table.path.name} is from `mmic predict`, so its "label" is the model\'s guess.\n'
            'Put your rulings in a column "verdict".'
        )
    ids, texts = unescaped(read_ids(table)), unescaped(table["text"])
    # Every day's sheet has a "row 2", so a post that came without an id is named by its content.
    named = "post-" + (texts + table["image"]).map(digest).astype("str").str[:12]
    fields = {
        "id": ids.mask(ids.str.fullmatch(r"(?:.+, )?row \d+"), named),
        "text": texts,
        **{field: table[field] for field in ("platform", "language", "group")},
        "date": read_dates(table, layout),
        "topics": real411.read_topics(table),
        **read_verdicts(table, "verdict", layout, section),
    }
    return as_posts(pd.DataFrame(fields))
