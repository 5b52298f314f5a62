"""Reading a table, however it was saved, into columns of text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mmic.errors import MmicError, OptionError
from mmic.sources.tables import delimited, records, workbooks
from mmic.sources.tables.cell_text import Row, as_text

Rows = Iterator[tuple[int, Row]]  # each with the number that the user sees
Readings = Callable[[], list[Rows]]  # the ways to read a table afresh
Wanted = Mapping[str, Sequence[str]]  # for each field, the headings it may have, best first

HEADER_SEARCH_ROWS = 30
FOOTER = re.compile(r"(?i)(grand )?totals?:?|```")
DELIMITED = {".csv", ".tsv", ".txt"}
SUFFIXES = {*DELIMITED, ".json", ".jsonl", ".ndjson", ".parquet", *workbooks.SUFFIXES}


@dataclass(frozen=True)
class Table:
    """The wanted columns under their field names, indexed by the row numbers the user sees."""

    path: Path
    headings: list[str]
    cells: pd.DataFrame
    taken: dict[str, str]  # each field's heading
    readings: Readings
    sheet: str = ""

    @property
    def name(self) -> str:
        return _name(self.path, self.sheet)

    def __contains__(self, field: str) -> bool:
        return field in self.cells

    def __getitem__(self, field: str) -> pd.Series:
        """A column; one that the file lacks is empty."""
        return self.cells[field] if field in self else pd.Series("", self.cells.index, dtype="str")

    def fault(self, row: object, problem: str) -> MmicError:
        return MmicError(f"{self.name}, row {row}: {problem}")

    def locate_error(self, row: object, error: OptionError) -> OptionError:
        """Return `error` with the file and `row` before its problem."""
        problem = f"{self.name}, row {row}: {error.problem}"
        return OptionError(problem, error.option_hint, error.inbox_hint)

    def require(self, *any_of: str) -> None:
        if any(field in self for field in any_of):
            return
        field = any_of[0]
        option_hint = f"Name it with --column {field}=HEADING."
        inbox_hint = (
            f"Rename its column to {field}, or set {{settings}}.columns.{field} in params.yaml."
        )
        if any_of in [("text",), ("label",), ("verdict",)]:
            option_hint += f" If there is none, say so with --column {field}="
            inbox_hint += ' If there is none, set that to "".'
        raise self.build_column_error(f"for {' or '.join(any_of)}", option_hint, inbox_hint)

    def build_column_error(self, column: str, option_hint: str, inbox_hint: str) -> OptionError:
        """Return the error for a missing `column`, which is a phrase such as "for text"."""
        problem = f"{self.name} has no column {column}"
        # In a file without a header, the headings are a complainant's own row.
        headings = ", ".join(self.headings)[:300]
        return OptionError(
            f"{problem} (it has: {headings}).", option_hint, inbox_hint, f"{problem}."
        )


def fold(name: str) -> str:
    """The form in which headings and codes are compared: no case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def read_tables(path: Path, wanted: Wanted) -> list[Table]:
    """A file has one table. A workbook has one for each visible sheet that holds posts."""
    if not path.is_file():
        raise MmicError(f"{path} is not a file.")
    if path.suffix.lower() not in SUFFIXES:
        raise MmicError(f"{path.name} is not a table. Use CSV, TSV, XLSX, JSON, JSONL or Parquet.")
    if not path.stat().st_size:
        raise MmicError(f"{path.name} is empty.")
    if path.suffix.lower() in workbooks.SUFFIXES:
        return _sheet_tables(path, wanted)
    try:
        return [_select(path, "", partial(_readings, path), wanted)]
    except pa.ArrowException as error:
        raise MmicError(f"{path.name} cannot be read: {error}\nExport it again.") from None


def table_of(path: Path, rows: list[Row], wanted: Wanted) -> Table:
    """From rows that were read in some other way. The first holds the headings."""
    return _select(path, "", lambda: [enumerate(rows)], wanted)


def reread(table: Table, wanted: Wanted) -> Table:
    """The same rows, with other columns."""
    return _select(table.path, table.sheet, table.readings, wanted)


def all_columns(table: Table) -> pd.DataFrame:
    """The same rows under the file's own headings. One that stands twice is left out."""
    folded = [fold(heading) for heading in table.headings]
    single = {heading: [heading] for heading in table.headings if folded.count(fold(heading)) == 1}
    return reread(table, single).cells.reindex(table.cells.index)


def _sheet_tables(path: Path, wanted: Wanted) -> list[Table]:
    """Notes and summaries name hardly any of the fields, and are passed over."""
    sheets = [sheet for sheet in workbooks.read_sheets(path) if sheet.cells]
    if not sheets:
        raise MmicError(f"{path.name} is empty.")
    tables = [_select(path, sheet.name, sheet.readings, wanted) for sheet in sheets]
    of_posts = [t for t in tables if len(t.taken) > 1 and {"id", "text", "image"} & set(t.taken)]
    most = max(len(table.taken) for table in tables)
    return of_posts or [table for table in tables if len(table.taken) == most]


def _readings(path: Path) -> list[Rows]:
    """The ways to read a file as rows: for text, one for each delimiter."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        file = pq.ParquetFile(path)
        rows = (list(row.values()) for batch in file.iter_batches() for row in batch.to_pylist())
        return [enumerate(chain([file.schema_arrow.names], rows))]
    text = delimited.read_text(path)
    if "json" in suffix:
        return [enumerate(records.rows(path, text))]
    return [delimited.rows(path, text, delimiter) for delimiter in delimited.DELIMITERS]


def _find_header(path: Path, readings: list[Rows], wanted: Wanted) -> tuple[list[str], Rows]:
    """The header is the first row that names the most fields, in whichever reading."""
    found, faults = [], []
    for rows in readings:
        top: list[tuple[int, Row]] = []
        rest: Iterable[tuple[int, Row]] = rows
        try:
            top.extend(islice(rows, HEADER_SEARCH_ROWS))
        except MmicError as fault:  # expected under the wrong delimiter; raised if it is right
            rest = _raising(fault)
            faults.append(fault)
        for place, (_, row) in enumerate(top):
            headings = [as_text(cell) for cell in row]
            if any(headings):
                named = len(_positions(headings, wanted))
                rank = (named, -place if named else 0, sum(map(bool, headings)))
                found.append((rank, headings, chain(top[place + 1 :], rest)))
    if not found:
        raise faults[0] if faults else MmicError(f"{path.name} is empty.")
    return max(found, key=lambda candidate: candidate[0])[1:]


def _raising(fault: MmicError) -> Rows:
    yield from ()
    raise fault


def _positions(headings: list[str], wanted: Wanted) -> dict[str, int]:
    folded = [fold(heading) for heading in headings]
    return {
        field: folded.index(present[0])
        for field, names in wanted.items()
        if (present := [name for name in map(fold, names) if name and name in folded])
    }


def _select(path: Path, sheet: str, readings: Readings, wanted: Wanted) -> Table:
    headings, rows = _find_header(path, readings(), wanted)
    positions, name = _positions(headings, wanted), _name(path, sheet)
    folded = [fold(heading) for heading in headings]
    for position in positions.values():
        if folded.count(folded[position]) > 1:
            raise MmicError(f'{name} has two columns "{headings[position]}". Rename one.')
    header = [headings[position] for position in positions.values()]
    is_delimited = path.suffix.lower() in DELIMITED
    numbers, kept = [], []
    for number, row in rows:
        if is_delimited and positions and any(map(as_text, row[len(headings) :])):
            raise MmicError(
                f"{name}, row {number}: it has more cells than the header.\n"
                "Put text that holds the separator in quotation marks."
            )
        record = [as_text(row[n]) if n < len(row) else "" for n in positions.values()]
        blank = not any(record) and not any(map(as_text, row[: len(headings)]))
        is_footer = row and FOOTER.fullmatch(as_text(row[0])) and not any(record[1:])
        if not (blank or is_footer) and not (
            is_delimited and record == header
        ):  # joined files repeat the header
            numbers.append(number)
            kept.append(record)
    cells = pd.DataFrame(kept, numbers, list(positions), dtype="str")
    absent = (field for field, names in wanted.items() if "" in names and field not in positions)
    cells = cells.assign(**dict.fromkeys(absent, ""))
    taken = dict(zip(positions, header, strict=True))
    return Table(path, [heading for heading in headings if heading], cells, taken, readings, sheet)


def _name(path: Path, sheet: str) -> str:
    return f'{path.name}, sheet "{sheet}"' if sheet else path.name
