import codecs
import io
import json
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.drawing.image import Image

from mmic.errors import MmicError
from mmic.settings import Layout
from mmic.sources.reading import read_labelled
from mmic.sources.tables.reading import read_tables
from mmic.sources.tables.workbooks import unread_pictures
from tests.making import encoded, photograph

ROWS = pd.DataFrame(
    {
        "id": ["007", "4808e2", "c", "d"],
        "text": ["NA", "null", 'Môre; "sê", hy\nšala', "café"],
        "label": ["misinformation", "not misinformation", "", "misinformation"],
        "date": ["2021-03-04", "2021-12-25", "", "2021-01-02"],
    }
)
CSV = ROWS.to_csv(index=False)
RECORDS = ROWS.to_dict("records")
SAVED_AS = {
    "clean.csv": CSV.encode(),
    "semicolons.csv": ROWS.to_csv(index=False, sep=";").encode(),
    "tabs.tsv": ROWS.to_csv(index=False, sep="\t").encode(),
    "mark.csv": codecs.BOM_UTF8 + CSV.encode(),
    "unicode.txt": ROWS.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "titled.csv": f"Posts, March\n\n{CSV},,,\n\n".encode(),
    "totalled.csv": f"{CSV}Total,,,\n".encode(),
    "hinted.csv": ("sep=;\n" + ROWS.to_csv(index=False, sep=";")).encode(),
    "shouting.CSV": CSV.replace("id,text,label", " ID , Text,LABEL ")
    .replace("not m", " Not M")
    .encode(),
    "day-first.csv": CSV.replace("2021-03-04", "04/03/2021").encode(),
    "month-first.csv": CSV.replace("2021-03-04", "3/4/2021")
    .replace("2021-12-25", "12/25/2021")
    .encode(),
    "list.json": json.dumps(RECORDS).encode(),
    "envelope.json": json.dumps({"count": 4, "results": RECORDS}).encode(),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)).encode(),
    "columns.parquet": ROWS.to_parquet(),
}


def read(path, content=None, **layout):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labelled(path, "table", Layout(**layout))


def assert_are_the_rows(posts):
    assert list(posts["id"]) == list(ROWS["id"])
    assert list(posts["text"]) == list(ROWS["text"])
    assert list(posts["label"].fillna(-1)) == [1, 0, -1, 1]
    assert posts["date"][0] == pd.Timestamp("2021-03-04", tz="Africa/Johannesburg")


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_however_saved_gives_the_same_posts(tmp_path, name):
    assert_are_the_rows(read(tmp_path / name, SAVED_AS[name]))


def test_a_workbook_is_read_from_the_sheet_with_the_posts(tmp_path):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Posts"], [], list(ROWS), *ROWS.to_numpy().tolist()]:
        sheet.append(row)
    sheet["D4"] = datetime(2021, 3, 4)
    book.save(tmp_path / "posts.xlsx")
    assert_are_the_rows(read(tmp_path / "posts.xlsx"))


def test_a_workbook_as_people_keep_it(tmp_path):
    book = Workbook()
    for name, ids in {"Old": "a", "Jan": "bc", "Feb": "d"}.items():
        sheet = book.create_sheet(name)
        for row in [["id", "text", "label"], *([id, "words", "fake"] for id in ids)]:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book["Jan"].merge_cells("C2:C3")
    book["Feb"]["XFD3000"], book["Feb"]["H2"] = " ", "a note in the margin"
    book["Feb"].add_image(Image(io.BytesIO(encoded(photograph(0)))), "D2")
    book.save(path := tmp_path / "posts.xlsx")
    posts = read(path)
    assert list(posts["id"]) == list("bcd") and list(posts["label"]) == [1] * 3
    assert posts["place"][2] == 'posts.xlsx, sheet "Feb", row 2'
    assert "1 pictures are pasted" in unread_pictures(path)[0]


@pytest.mark.parametrize(
    ("cell", "layout", "utc"),
    [
        ("Tue 05/03/2024", {}, "2024-03-04 22:00"),
        ("05/03/2024", {"month_first": True}, "2024-05-02 22:00"),
        ("2024/03/05 10:30", {"time_zone": "Africa/Lagos"}, "2024-03-05 09:30"),
        ("Tue Mar 05 2024 10:30:00 GMT+0200 (SAST)", {}, "2024-03-05 08:30"),
        ("Tue Mar 05 08:30:00 +0000 2024", {}, "2024-03-05 08:30"),
        ("5 Maart 2024 10h30", {}, "2024-03-05 08:30"),
        ("1709627400000", {}, "2024-03-05 08:30"),
        ("20240305", {}, "2024-03-04 22:00"),
    ],
)
def test_dates(tmp_path, cell, layout, utc):
    posts = read(tmp_path / "a.csv", f"id,text,label,date\n1,x,fake,{cell}", **layout)
    assert posts["date"][0] == pd.Timestamp(utc, tz="UTC")


def test_a_table_of_pictures_is_refused_only_if_it_seems_to_have_text(tmp_path):
    assert len(read(tmp_path / "a.csv", "id,image,label,event\n1,a.png,fake,flood")) == 1
    worded = "id,image,label,Message\n1,a.png,fake,Fares double today"
    with pytest.raises(MmicError, match="no column for text"):
        read(tmp_path / "a.csv", worded)
    assert list(read(tmp_path / "a.csv", columns={"text": ""})["text"]) == [""]


@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.just("\n")), min_size=1)
)
def test_any_text_survives_a_csv_file(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("csv") / "posts.csv"
    pd.DataFrame({"id": range(len(texts)), "text": texts}).to_csv(path, index=False)
    (table,) = read_tables(path, {"id": ["id"], "text": ["text"]})
    assert list(table["text"]) == [text.strip() for text in texts]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "a,x,partly true",
            r'row 2: label "partly true" is not known.\nAdd it under table.verdicts',
        ),
        ("a,x,fake\nb,y,1", r'row 3: label "1" could mean .*\n.*--misinformation 1'),
        ("a,x,TRUE", r'row 2: label "TRUE" could mean'),
        ("4.81E+05,x,fake", r"row 2: a spreadsheet has turned the id"),
        (",x,fake", r"row 2: the id is empty"),
        ("a,one, two,fake", r"row 2: it has more cells than the header"),
        ('a,x,fake\nb,"open,fake\nc,z,real', r"row 3: a cell opens with a quotation mark"),
        (f"a,{'x' * 100_001},fake", r"row 2: its text is over the limit of 100,000"),
        ("", r"has a header but no posts"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_ambiguous_is_refused_with_its_row(tmp_path, rows, message):
    with pytest.raises(MmicError, match=f"posts.csv,? {message}"):
        read(tmp_path / "posts.csv", f"id,text,label\n{rows}\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,words,label\n1,x,fake", "no column for text or image .it has: id, words"),
        ("a.csv", "id,text,Text,label\n1,x,y,fake", "two columns"),
        ("a.csv", "id,text,label,date\n1,x,fake,13/1/2021\n2,y,real,1/13/2021", "day first"),
        ("a.csv", "id,text,label,date\n1,x,fake,soon", '"soon" is not a date'),
        ("a.csv", bytes(range(256)), "a.csv"),
        ("a.csv", "id,text,label,date\n1,x,fake,2024-13-05", "is not a date"),
        ("a.csv", "id,text,label\n1,x,✓", '"✓" is not known'),
        ("a.csv", "id,text,label\n1,sê,fake\n".encode() + b"2,\xeb,real", "line 3"),
        ("a.tsv", 'id\ttext\tlabel\na\t"x\tfake\nb\t55"\treal', "on line 2"),
        ("a.json", "[" * 100_000, "nested|cannot be read"),
        ("a.json", '[{"text": ' + "[" * 500 + "]" * 500 + "}]", "nested"),
        ("a.json", "{", "cannot be read"),
        ("a.json", "[1, 2]", "list of objects"),
        ("a.xlsx", "text", "cannot be read"),
        ("a.parquet", "text", "cannot be read"),
        ("a.docx", "text", "is not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(MmicError, match=message):
        read(tmp_path / name, content)


def test_columns_and_verdicts_can_be_named(tmp_path):
    posts = read(
        tmp_path / "posts.csv",
        "Ref,Message,Is true\na,x,FALSE\nb,y,true\nc,z,Unproven\n",
        columns={"id": "ref", "text": "Message", "label": "Is true"},
        verdicts={"false": "misinformation", "unproven": "no verdict"},
    )
    assert list(posts["label"].fillna(-1)) == [1, 0, -1]


def test_true_beside_misinformation_is_not_ambiguous(tmp_path):
    posts = read(tmp_path / "a.csv", "id,text,label\na,x,true\nb,y,misinformation")
    assert list(posts["label"]) == [0, 1]


def test_a_whole_number_is_one_id_with_or_without_a_point(tmp_path):
    posts = read(tmp_path / "a.csv", "id,text,label\n12.0,x,fake\n1.10,y,real")
    assert list(posts["id"]) == ["12", "1.10"]


def test_minus_one_is_not_taken_for_one(tmp_path):
    with pytest.raises(MmicError, match='"-1" is not known'):
        read(tmp_path / "a.csv", "id,text,label\na,x,1.0\nb,y,-1", verdicts={"1": "misinformation"})
