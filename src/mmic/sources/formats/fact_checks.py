"""Published fact-checks. They are evidence, and never training posts."""

import json
from pathlib import Path

import pandas as pd

from mmic.errors import MmicError
from mmic.settings import Layout
from mmic.sources import claimreview
from mmic.sources.cells import read_ids
from mmic.sources.dates import read_dates
from mmic.sources.formats.table import Format
from mmic.sources.posts import as_posts
from mmic.sources.tables.reading import SUFFIXES, Table, Wanted, read_tables, table_of

DETAILS = ["title", "summary", "rating", "url", "links"]
COLUMNS = {"text": ["claim"]} | {
    name: [name] for name in ["id", "publisher", "date", "language", *DETAILS]
}


class FactChecks(Format):
    columns, local, is_public_set = COLUMNS, False, True

    def tables(self, path: Path, wanted: Wanted) -> list[Table]:
        """In a folder, a page without the markup is passed over: browsers save many such."""
        if not path.is_dir():
            tables = self._tables(path, wanted)
        else:
            files = (
                f for f in sorted(path.rglob("[!.~]*")) if not f.parent.name.endswith("_files")
            )
            known = (SUFFIXES | claimreview.SUFFIXES) - {".txt"}
            tables = [
                t for f in files if f.suffix.lower() in known for t in self._tables(f, wanted)
            ]
        if not tables:
            raise MmicError(
                f"{path.name} has no ClaimReview markup. List its claims in a table instead."
            )
        return tables

    def _tables(self, file: Path, wanted: Wanted) -> list[Table]:
        suffix = file.suffix.lower()
        if suffix in claimreview.SUFFIXES and file.is_file():
            if checks := {check["id"]: check for check in claimreview.read_checks(file)}:
                rows = pd.DataFrame(checks.values()).fillna("")
                return [table_of(file, [list(rows), *rows.to_numpy().tolist()], COLUMNS)]
            if suffix != ".json":
                return []
        return read_tables(file, wanted)

    def posts(self, table: Table) -> pd.DataFrame:
        table.require("text")
        if (empty := table["text"] == "").any():
            raise table.fault(empty.idxmax(), "the claim is empty.\nState it, or delete the row.")
        cells = pd.DataFrame({name: table[name] for name in DETAILS}).to_dict("records")
        details = [
            json.dumps({k: v for k, v in row.items() if v}, ensure_ascii=False) for row in cells
        ]
        fields = {
            "text": table["text"],
            "platform": table["publisher"],
            "language": table["language"],
        }
        return as_posts(pd.DataFrame(fields).assign(details=details))

    def rulings(self, table: Table, layout: Layout) -> dict[str, pd.Series]:
        return {"id": read_ids(table), "date": read_dates(table, layout)}
