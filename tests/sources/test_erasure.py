"""Erasing one post from the inbox changes nothing else."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from xlsxwriter import Workbook

from mmic.files import digest
from mmic.services.purge_inbox import apply_inbox_erasure, plan_inbox_erasure
from mmic.sources.erasure.matching import PostMatcher, PostVersion
from mmic.sources.erasure.text_files import erase_delimited_rows

SECRET = "Café owner Dlamini sells\nrotten meat, they say"
VERSION = PostVersion("7", SECRET, frozenset())
BY_WORDS = PostMatcher("CAFÉ owner dlamini", frozenset([VERSION]))
BY_ID = PostMatcher("", frozenset([VERSION]))
MATCHERS = pytest.mark.parametrize("matcher", [BY_WORDS, BY_ID], ids=["words", "id"])
CSV_PARTS = ["Title\r\nRef;Message\r\n6;@X  =1\r\n\r\n", f'7;"{SECRET}"\r\n', '007;"é; ""b"""']


def erase_post(inbox, matcher, erased_keys=(), kept_keys=()):
    erasure = plan_inbox_erasure(inbox, matcher, erased_keys, kept_keys)
    apply_inbox_erasure(inbox, erasure)
    return erasure


def build_zip(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@MATCHERS
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_other_rows_of_a_csv_file_keep_their_bytes(tmp_path, matcher, encoding):
    path = tmp_path / "export.csv"
    path.write_bytes("".join(CSV_PARTS).encode(encoding))
    modification_time = path.stat().st_mtime_ns
    erase_post(tmp_path, matcher)
    assert path.read_bytes() == "".join(CSV_PARTS[::2]).encode(encoding)
    assert path.stat().st_mtime_ns == modification_time


@given(
    st.lists(st.text('ab ,;"\n', max_size=6), min_size=3, max_size=6),
    st.sampled_from(",;\t"),
    st.integers(0, 2),
)
def test_erasing_a_row_equals_writing_the_table_without_it(texts, delimiter, index):
    ids = [f"post{number}" for number in range(len(texts))]
    table = pd.DataFrame({"id": ids, "text": [f"x{text}x" for text in texts], "label": "fake"})
    text = table.to_csv(sep=delimiter, index=False)
    expected = table.drop(index).to_csv(sep=delimiter, index=False)
    assert erase_delimited_rows(text, lambda cells: ids[index] in cells) == expected


@MATCHERS
def test_another_post_with_the_same_id_keeps_its_row_and_image(tmp_path, matcher):
    files = {
        "other.csv": b"id,text,image\n7,Taxi fares double,a.png\n",
        "fixes.csv": b"id,verdict\n7,fake\n",
        "a.png": b"image",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert erase_post(tmp_path, matcher).edits == {}
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_row_is_found_by_id_although_its_stored_text_was_redacted(tmp_path):
    header = "complaint_ref,reason,name,phone\n"
    (tmp_path / "a.csv").write_text(
        f"{header}7,Bread is banned Ann Dube 082 555 0199,Ann Dube,0825550199\n"
    )
    version = PostVersion("7", "Bread is banned [redacted] [redacted]", frozenset())
    erase_post(tmp_path, PostMatcher("", frozenset([version])))
    assert (tmp_path / "a.csv").read_text() == header


def test_an_attachment_goes_only_if_no_other_row_or_post_has_it(tmp_path):
    (tmp_path / "done/day").mkdir(parents=True)
    (tmp_path / "done/day/a.csv").write_text(
        "id,text,image\n9,Café owner Dlamini,own.png; shared.png; stored.png\n8,Other,SHARED.png\n"
    )
    for name in ("own", "shared", "stored", "copy"):
        (tmp_path / f"{name}.png").write_text(name)
    erase_post(tmp_path, BY_WORDS, erased_keys={digest("copy")}, kept_keys={digest("stored")})
    assert {path.stem for path in tmp_path.glob("*.png")} == {"shared", "stored"}


@MATCHERS
def test_json_and_parquet_keep_their_other_records(tmp_path, matcher):
    record = json.dumps({"id": 7, "body": {"text": SECRET}})
    other_record = '{"id":  6, "n": 1.50, "text": "\\u00e9"}'
    (tmp_path / "a.json").write_text(f'{{"data": {{"rows": [{other_record},\n {record}]}}}}')
    (tmp_path / "a.jsonl").write_text(f"{record}\n{other_record}\n")
    table = pd.DataFrame({"id": [6, 7], "text": ["Other", SECRET]})
    table.to_parquet(tmp_path / "a.parquet", index=False)
    erase_post(tmp_path, matcher)
    assert (tmp_path / "a.json").read_text() == f'{{"data": {{"rows": [{other_record}]}}}}'
    assert (tmp_path / "a.jsonl").read_text() == f"{other_record}\n"
    assert pd.read_parquet(tmp_path / "a.parquet").equals(table[:1])


@MATCHERS
def test_a_workbook_keeps_its_other_cells_formulas_and_merged_values(tmp_path, matcher):
    path = tmp_path / "a.xlsx"
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([["id", "text", "label"], [7, SECRET], [8, "@X"]]):
            sheet.write_row(index, 0, row)
        sheet.merge_range("C2:C3", "fake")
        sheet.write_formula("D3", "=1+1", value=2)
        hidden_sheet = workbook.add_worksheet()
        hidden_sheet.write_row(0, 0, ["7", SECRET])
        hidden_sheet.hide()
    erase_post(tmp_path, matcher)
    assert b"Dlamini" not in b"".join(read_zip(path.read_bytes()).values())
    rows = list(load_workbook(path, data_only=True).active.values)
    assert rows == [("id", "text", "label", None), (None,) * 4, (8, "@X", "fake", 2)]
    assert load_workbook(path).active["D3"].value == "=1+1"


def test_an_ods_file_keeps_its_other_rows(tmp_path):
    row = "<t:table-row><t:table-cell><x:p>{}</x:p></t:table-cell></t:table-row>"
    rows = row.format("Café owner Dlamini") + row.format("Other")
    content = f'<t:table xmlns:t="table" xmlns:x="text">{rows}</t:table>'
    (tmp_path / "a.ods").write_bytes(build_zip({"content.xml": content}))
    erase_post(tmp_path, BY_WORDS)
    new_content = read_zip((tmp_path / "a.ods").read_bytes())["content.xml"]
    assert b"Other" in new_content
    assert b"Dlamini" not in new_content


def test_a_damaged_table_and_a_note_lose_only_the_post(tmp_path):
    (tmp_path / "a.csv").write_text(f'id,text\n6,"Stray" quote\n7,"{SECRET}"\n8,Other\n')
    (tmp_path / "a.csv.note.txt").write_text('Row 3: "Café owner Dlamini" is not known.\n')
    erase_post(tmp_path, BY_WORDS)
    assert (tmp_path / "a.csv").read_text() == 'id,text\n6,"Stray" quote\n8,Other\n'
    assert (tmp_path / "a.csv.note.txt").read_text() == 'Row 3: "[erased]" is not known.\n'


def test_a_chat_in_a_zip_loses_one_message_and_its_image(tmp_path):
    lines = [
        "04/03/2024, 09:06 - Bo: Water is off\n",
        "04/03/2024, 09:07 - Bo: IMG-1.jpg (file attached)\nCafé owner Dlamini is at it\n",
        "04/03/2024, 09:08 - Bo: IMG-2.jpg (file attached)\n",
    ]
    members = {"chat.txt": "".join(lines), "IMG-1.jpg": b"one", "IMG-2.jpg": b"two"}
    (tmp_path / "chat.zip").write_bytes(build_zip(members))
    erase_post(tmp_path, BY_WORDS)
    expected = {"chat.txt": "".join(lines[::2]).encode(), "IMG-2.jpg": b"two"}
    assert read_zip((tmp_path / "chat.zip").read_bytes()) == expected


def test_nested_archives_are_edited_and_an_unreadable_one_is_reported(tmp_path):
    table = "".join(CSV_PARTS).encode()
    expected = "".join(CSV_PARTS[::2]).encode()
    inner_zip = build_zip({"day/a.csv": table, "b.bin": b"other"})
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo("inner.zip")
        member.size = len(inner_zip)
        tar.addfile(member, io.BytesIO(inner_zip))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(table))
    (tmp_path / "locked.7z").write_bytes(b"7z")
    erasure = erase_post(tmp_path, BY_ID)
    with tarfile.open(tmp_path / "all.tar.gz") as tar:
        members = read_zip(tar.extractfile("inner.zip").read())
    assert members == {"day/a.csv": expected, "b.bin": b"other"}
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == expected
    assert list(map(str, erasure.unsearched_paths)) == ["locked.7z"]
    assert (tmp_path / "locked.7z").exists()


@MATCHERS
def test_a_workbook_keeps_no_comment_link_or_formula_result_of_the_post(tmp_path, matcher):
    path = tmp_path / "a.xlsx"
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([[7, SECRET], [8, "Other"]]):
            sheet.write_row(index, 0, row)
        sheet.write_comment("A1", "From Dlamini's neighbour")
        sheet.write_comment("A2", "A comment that stays")
        sheet.write_url("C1", "https://example.org/Dlamini", string="link")
        workbook.add_worksheet().write_formula("A1", "=Sheet1!B1", value=SECRET)
    assert erase_post(tmp_path, matcher).uneditable_paths == []
    assert b"Dlamini" not in b"".join(read_zip(path.read_bytes()).values())
    assert load_workbook(path).active["A2"].comment.text == "A comment that stays"


def test_a_document_that_holds_the_words_is_reported(tmp_path):
    content = build_zip({"word/document.xml": "<d><p><t>Café own</t><t>er Dlamini</t></p></d>"})
    (tmp_path / "a.docx").write_bytes(content)
    assert list(map(str, erase_post(tmp_path, BY_WORDS).uneditable_paths)) == ["a.docx"]
    assert (tmp_path / "a.docx").read_bytes() == content


@pytest.mark.parametrize(("suffix", "codec"), [("bz2", bz2), ("xz", lzma)])
def test_a_compressed_copy_in_a_legacy_encoding_is_found_by_id(tmp_path, suffix, codec):
    path = tmp_path / f"a.csv.{suffix}"
    path.write_bytes(codec.compress(f'id,text\r7,"{SECRET}"\r8,Thé\r'.encode("mac_roman")))
    erase_post(tmp_path, BY_ID)
    assert codec.decompress(path.read_bytes()) == "id,text\r8,Thé\r".encode("mac_roman")
