import shutil

import pytest

from mmic.dataset.demo.drawing import scene
from mmic.dataset.raw import RawSource, StoredPictures
from mmic.errors import MmicError
from mmic.matching.scan import scan_pictures
from mmic.media.placeholders import placeholder_hashes
from mmic.project import Project
from mmic.storage.params import editing
from tests.making import encoded, write_complaints, write_rows


def stored(name):
    return RawSource(Project.find().raw / name).rows()


def test_options_are_remembered_and_a_wrong_picture_folder_can_be_put_right(mmic, tmp_path):
    rows = [{"id": 1, "Valid": "no", "image": "a.jpg"}, {"id": 2, "Valid": "yes", "image": "b.jpg"}]
    table = write_rows(tmp_path / "Our Posts.csv", rows, text="words", event="flood")
    options = ["--column", "label=Valid", "--misinformation", "no", "--group", "event"]
    assert "MOST PICTURES ARE MISSING" in mmic("add", "table", table, *options)

    (tmp_path / "shots").mkdir()
    for seed, name in enumerate(["a.jpg", "b.jpg"]):  # PNGs, despite their names
        (tmp_path / "shots" / name).write_bytes(encoded(scene(seed, False)))
    assert "0 new posts and 2 updated" in mmic(
        "add", "table", table, "--images", tmp_path / "shots"
    )
    posts, project = stored("our-posts")[2:], Project.find()
    assert (list(posts["label"]), set(posts["group"])) == ([1, 0], {"flood"})
    assert project.sources["our-posts"].local

    (project.placeholders / "stock.jpg").write_bytes(encoded(scene(0, False), "JPEG"))
    keys, read = list(posts["images"].str[0]), StoredPictures(project.raw / "our-posts")
    scanned = scan_pictures(keys, read, placeholder_hashes(project.placeholders), set())
    assert list(scanned["problem"]) == ["a placeholder", ""]


def test_month_first_is_remembered_and_the_time_zone_is_the_projects(mmic, tmp_path):
    with editing(Project.find().params) as params:
        params["time_zone"] = "America/New_York"
    row = {"created_at": "05/03/2024"}
    mmic("add", "real411", write_complaints(tmp_path / "a.csv", row), "--month-first")
    mmic("add", "real411", write_complaints(tmp_path / "b.csv", row, row))
    assert list(stored("real411")["date"].astype("str")) == ["2024-05-03 04:00:00+00:00"] * 2


def test_verdicts_in_params_need_no_quotes_and_a_changed_one_is_reported(mmic, tmp_path):
    with editing(Project.find().params) as params:
        params["real411"]["verdicts"] = {True: "misinformation"}
    mmic("add", "real411", write_complaints(tmp_path / "a.csv", {"verdict": "TRUE"}))
    output = mmic("add", "real411", write_complaints(tmp_path / "b.csv", {"verdict": "FALSE"}))
    assert "The verdict has changed on 1 posts. Ids: C0" in output
    assert list(stored("real411")["label"]) == [1, 0]


def test_a_withdrawn_complaint_stays_out_even_if_its_source_is_added_afresh(mmic, tmp_path):
    export = write_complaints(tmp_path / "a.csv", {}, {})
    mmic("add", "real411", export)
    mmic("remove", "real411", "C0")
    mmic("remove", "real411")
    assert Project.find().is_demo and stored("real411").empty
    assert "1 posts were withdrawn earlier" in mmic("add", "real411", export)
    assert list(stored("real411")["id"]) == ["C1"]


def test_a_table_without_verdicts_is_taken_unless_a_column_may_hold_them(mmic, tmp_path):
    def add(*options, **columns):
        rows = [{"id": "a", "text": "Fares double"} | columns]
        return mmic("add", "table", write_rows(tmp_path / "tips.csv", rows), *options)

    with pytest.raises(MmicError, match="--column label="):
        add(checked="fake")
    assert "0 have a verdict" in add("--column", "label=", checked="fake")
    assert "1 have a verdict" in add(label="fake")


@pytest.mark.parametrize(
    ("command", "missing_path"),
    [("predict", "tips"), ("predict", "fact-checks"), ("search", "tips/0001")],
)
def test_missing_data_stops_scoring_instead_of_hiding_evidence(
    mmic, tmp_path, command, missing_path
):
    mmic("add", "table", write_rows(tmp_path / "tips.csv", [{"id": 1, "text": "Fares double"}]))
    mmic("add", "fact-checks", write_rows(tmp_path / "c.csv", [{"id": 1, "claim": "No bread"}]))
    shutil.rmtree(Project.find().raw / missing_path)
    with pytest.raises(MmicError, match=f"(?s){missing_path.partition('/')[0]}.*dvc pull"):
        mmic(command, "--text", "Fares double")
