"""No header or cell of a written table is a spreadsheet formula."""

import csv

import pandas as pd
import pytest
from openpyxl import load_workbook

from mmic.sources.tables.writing import write_csv, write_xlsx


def write_and_read_csv(table, path):
    write_csv(table, path)
    with path.open(newline="") as file:
        return list(csv.reader(file))


def test_headers_are_escaped(tmp_path):
    table = pd.DataFrame([[1, 2, 3, 4]], columns=["=A1", " @user", "a-b", "=A1"])
    assert write_and_read_csv(table, tmp_path / "a.csv")[0] == ["'=A1", "' @user", "a-b", "'=A1"]


@pytest.mark.parametrize("dtype", ["str", "string", "object", "category"])
def test_text_of_every_dtype_is_escaped(tmp_path, dtype):
    table = pd.DataFrame({"text": pd.Series(["=A1", None, "ok"], dtype=dtype), "count": -1})
    rows = write_and_read_csv(table, tmp_path / "a.csv")
    assert rows[1:] == [["'=A1", "-1"], ["", "-1"], ["ok", "-1"]]


def test_numbers_in_a_mixed_column_are_not_escaped(tmp_path):
    table = pd.DataFrame({"value": [-1, -0.5, "-x"]})
    assert write_and_read_csv(table, tmp_path / "a.csv")[1:] == [["-1"], ["-0.5"], ["'-x"]]


def test_carriage_return_does_not_start_a_row(tmp_path):
    table = pd.DataFrame({"text": ["a\r=A1"]})
    assert write_and_read_csv(table, tmp_path / "a.csv")[1:] == [["a\r=A1"]]


def test_workbook_stores_formulas_as_text(tmp_path):
    write_xlsx(pd.DataFrame({"=A2": ["=A1", "{=A1}"]}, dtype=object), tmp_path / "a.xlsx")
    cells = load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.data_type for cell in cells] == ["s", "s", "s"]


def test_scored_sheet_with_escaped_headers_can_be_added(mmic, tmp_path):
    columns = {"id": "a", "text": "@all the bridge is shut", "probability": 0.4}
    columns |= {"needs_review": True, "verdict": "misinformation", "=A1": "x"}
    write_csv(pd.DataFrame([columns]), tmp_path / "sheet.csv")
    mmic("add", "table", tmp_path / "sheet.csv")
    stored = pd.concat(map(pd.read_parquet, tmp_path.glob("project/data/raw/**/*.parquet")))
    assert "@all the bridge is shut" in list(stored["text"])
