"""A file of ids and verdicts alone, which rules on posts that are stored already."""

import pandas as pd

from mmic.settings import Layout
from mmic.sources.cells import read_ids, read_verdicts
from mmic.sources.posts import TAKEN_BACK, as_posts
from mmic.sources.tables.reading import Table, fold

COLUMNS = {"id": ["id", "complaint_ref"], "verdict": ["verdict", "label"]}
IGNORED = {"note", "notes", "comment", "comments", "date", "by", "ruledby", "reviewer"}


def fits(table: Table) -> bool:
    headings = set(map(fold, table.headings)) - IGNORED
    found = (headings.intersection(map(fold, names)) for names in COLUMNS.values())
    return len(headings) == len(COLUMNS) and all(found)


def posts(table: Table, layout: Layout, section: str) -> pd.DataFrame:
    verdicts = read_verdicts(table, "verdict", layout, section)
    reopened = verdicts["no_verdict"].map({TAKEN_BACK: False})
    return as_posts(pd.DataFrame({"id": read_ids(table), "closed": reopened, **verdicts}))
