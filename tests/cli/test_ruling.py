"""Ruling in a scored sheet, and correcting a ruling."""

from functools import partial

import pandas as pd
import pytest

import mmic as library
from mmic.dataset.filter import is_awaiting
from mmic.dataset.stored import desk_posts
from mmic.errors import MmicError
from mmic.project import Project
from mmic.services.inbox import empty_inbox
from tests.making import photograph, write_complaints, write_rows

FARES, WATER = "Taxi fares double on Monday", "=The tap water is poisoned"


@pytest.fixture(scope="module")
def model(model_folder):
    return model_folder()


def posts():
    return desk_posts(Project.find()).set_index("id")


def labels():
    return {id: None if pd.isna(label) else label for id, label in posts()["label"].items()}


def rule(sheet, *verdicts):
    is_csv = sheet.suffix == ".csv"
    read = pd.read_csv if is_csv else partial(pd.read_excel, engine="openpyxl")
    table = read(sheet, dtype="str", keep_default_na=False)
    assert set(table["verdict"]) == {""}
    table = table.assign(verdict=verdicts)
    table.to_csv(sheet, index=False) if is_csv else table.to_excel(sheet, index=False)
    return table


def test_a_scored_sheet_keeps_the_input_and_gives_only_the_desks_verdicts(mmic, model, tmp_path):
    rows = [
        {"reason": FARES, "attachments": "a.png", "created_at": "2024-03-05"},
        {"reason": f"{WATER} Ann Example", "name": "Ann Example"},
        {"reason": "Insults", "complaint_type": "HATE"},
    ]
    export = write_complaints(tmp_path / "exports/new.csv", *(r | {"desk": "Durban"} for r in rows))
    photograph(0).save(tmp_path / "exports/a.png")
    sheet = tmp_path / "project/scores.csv"
    mmic("predict", export, "--output", sheet, "--model", model, "--explain", 0)
    table = rule(sheet, "not misinformation", "upheld", "")
    assert set(table["desk"]) == {"Durban"} and set(table["input_verdict"]) == {"upheld"}
    assert "Ann Example" not in sheet.read_text()

    mmic("add", "real411", sheet)
    assert labels() == {"C0": 0, "C1": 1, "C2": None}
    assert list(posts()["text"][:2]) == [FARES, f"{WATER} [redacted]"]
    assert posts()["topics"]["C2"] == "hate speech"
    assert len(posts()["images"]["C0"]) == 1 and posts()["date"]["C0"].month == 3

    answer = library.load(model).predict([WATER]).iloc[0]  # at once, and in Python too
    assert (answer["label"], answer["needs_review"]) == ("misinformation", False)


def test_each_days_sheet_joins_the_desks_source_though_its_posts_had_no_ids(mmic, model, tmp_path):
    for day, text in {"monday": FARES, "tuesday": WATER}.items():
        table, sheet = write_rows(tmp_path / "new.csv", [{"text": text}]), tmp_path / f"{day}.xlsx"
        mmic("predict", table, "--output", sheet, "--model", model, "--explain", 0)
        rule(sheet, "fake")
        mmic("add", "table", sheet)
    assert list(posts()["source"]) == ["monday"] * 2 and list(posts()["label"]) == [1, 1]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"probability": 0.9, "needs_review": False}, []),
        ({"probability": 0.9, "needs_review": False}, ["--column", "label=label"]),
        ({"verdict": "real"}, []),
    ],
)
def test_the_models_label_is_never_taken_for_a_ruling(mmic, tmp_path, columns, options):
    sheet = write_rows(tmp_path / "scores.csv", [columns], id=1, label="misinformation", text=FARES)
    with pytest.raises(MmicError, match="model's guess"):
        mmic("add", "table", sheet, *options)


@pytest.fixture
def ruled(mmic, tmp_path):
    rows = [{"reason": FARES}, {"reason": WATER}, {}, {"verdict": "", "status": "RCV"}]
    mmic("add", "real411", write_complaints(tmp_path / "export.csv", *rows))


def corrections(path, **verdicts):
    return write_rows(path, [{"id": id, "verdict": verdict} for id, verdict in verdicts.items()])


def test_a_file_of_ids_and_verdicts_corrects_takes_back_and_closes(mmic, ruled, tmp_path):
    fixes = corrections(tmp_path / "fixes.csv", C0="not upheld", C1="no verdict", C3="Unproven")
    assert "1 posts no longer have a verdict. Ids: C1" in mmic("add", "table", fixes)
    assert labels() == {"C0": 0, "C1": None, "C2": 1, "C3": None}
    assert list(is_awaiting(posts())) == [False, True, False, False]
    assert posts()["text"]["C0"] == FARES and list(Project.find().sources) == ["real411"]

    corrections(Project.find().inbox / "again.csv", C1="upheld")
    assert "1 updated" in empty_inbox(Project.find(), settle=0).lines[0] and labels()["C1"] == 1


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [({"C0": "real", "C9": "real"}, 'row 3: there is no post "C9"'), ({"C0": ""}, "no verdict")],
)
def test_a_doubtful_correction_is_refused(mmic, ruled, tmp_path, verdicts, message):
    with pytest.raises(MmicError, match=message):
        mmic("add", "real411", corrections(tmp_path / "fixes.csv", **verdicts))
    assert labels()["C0"] == 1


def test_a_word_for_no_verdict_closes_a_post_unless_it_says_to_wait(mmic, tmp_path):
    words = ["Unverifiable", "Pending", ""]
    rows = [{"id": n, "text": FARES, "label": word} for n, word in enumerate(words)]
    options = ["--no-verdict", "unverifiable", "--no-verdict", "pending"]
    mmic("add", "table", write_rows(tmp_path / "a.csv", rows), *options)
    assert list(is_awaiting(posts())) == [False, True, True]


def test_a_daily_file_joins_the_source_that_has_its_posts(mmic, ruled, tmp_path):
    rows = [{"id": "C0", "text": FARES}, {"id": "new", "text": "The library is closed"}]
    said = mmic("add", "table", write_rows(tmp_path / "tuesday.csv", rows, label="real"), "--local")
    assert "The verdict has changed on 1 posts" in said and set(posts()["source"]) == {"real411"}


def test_the_suggested_name_is_accepted_and_an_opposite_verdict_is_named(mmic, ruled, tmp_path):
    table = write_rows(tmp_path / "tuesday.csv", [{"id": "new", "text": FARES, "label": "real"}])
    with pytest.raises(MmicError, match=r"\(real411\), use --name"):
        mmic("add", "table", table)
    assert "opposite verdict" in mmic("add", "table", table, "--name", "real411")
