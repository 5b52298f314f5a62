"""`mmic purge` reaches the desk and its snapshots, and erases nothing but the post."""

import shutil

import pandas as pd
import pytest

from mmic.dataset.stored import desk_posts
from mmic.errors import MmicError
from mmic.project import Project
from mmic.services import purge
from mmic.services.desk_ingest import ingest_desk
from tests.making import write_rows

SECRET = "Dlamini poisoned the village water and hid it from the children every morning"
NEAR_COPY = SECRET.replace("Dlamini", "Somebody")
FARES = "mayor candidate bribe ballot station rigged election"


def find_files_with(words):
    paths = []
    for path in Project.find().root.glob("data/**/*"):
        if path.is_file():
            data = path.read_bytes()
            if data.startswith(b"PAR1"):
                data = pd.read_parquet(path).to_csv().encode()
            if words.encode().lower() in data.lower():
                paths.append(path)
    return paths


def list_post_keys():
    posts = desk_posts(Project.find())
    return sorted(posts["source"] + "/" + posts["id"])


@pytest.mark.parametrize("is_ruled", [False, True])
def test_a_near_copy_keeps_none_of_the_erased_words(desk, mmic, is_ruled):
    rows = [{"id": "a", "text": SECRET}, {"id": "b", "text": NEAR_COPY}]
    if is_ruled:
        desk(rows[:1]).rule("Dlamini", "false")
    reviewer = desk(rows)
    assert "Dlamini" in reviewer.get("/?words=somebody").text
    mmic("purge", "dlamini poisoned", "--yes")
    assert find_files_with("Dlamini") == []
    assert NEAR_COPY in reviewer.get("/").text


def test_a_shared_note_is_erased_everywhere_and_an_older_desk_does_not_keep_it(
    desk, mmic, tmp_path
):
    rows = [{"id": "a", "text": NEAR_COPY}, {"id": "b", "text": NEAR_COPY}]
    reviewer = desk([*rows, {"id": "c", "text": FARES}])
    reviewer.rule("poisoned", "false", note="a came from Dlamini")
    reviewer.rule("bribe", "false", note="the mayor denies it")
    directory = Project.find().desk.parent
    shutil.copytree(directory, tmp_path / "backup")
    assert "were kept (tips/b)" in mmic("purge", "a", "--yes")
    assert find_files_with("Dlamini") == []

    shutil.rmtree(directory)
    shutil.copytree(tmp_path / "backup", directory)
    history = reviewer.get("/history").text
    assert find_files_with("Dlamini") == []
    assert "the mayor denies it" in history
    assert desk_posts(Project.find()).set_index("id")["label"].to_dict() == {"b": 1, "c": 1}


def test_an_id_in_two_sources_must_be_qualified(desk, mmic, tmp_path):
    desk([{"id": "1", "text": SECRET}])
    rows = [{"id": "1", "text": FARES}, {"id": "2", "text": "See tips/1 for more"}]
    mmic("add", "table", write_rows(tmp_path / "other.csv", rows), "--local")
    with pytest.raises(MmicError, match="other/1, tips/1"):
        mmic("purge", "1", "--yes")
    mmic("purge", "tips/1", "--yes")
    assert list_post_keys() == ["other/1", "other/2"]


def test_erasing_a_replaced_message_keeps_its_successor_and_keeps_it_out(desk, mmic, tmp_path):
    desk([{"id": "a", "text": SECRET}]).rule("Dlamini", "false", note="he denies it")
    ingest_desk(Project.find())
    desk([{"id": "a", "text": FARES}]).rule("bribe", "not misinformation")
    mmic("purge", "dlamini poisoned", "--yes")
    output = mmic("add", "table", write_rows(tmp_path / "tips.csv", [{"id": "a", "text": SECRET}]))
    assert "withdrawn earlier" in output
    assert desk_posts(Project.find())[["text", "label"]].to_numpy().tolist() == [[FARES, 0]]
    assert find_files_with("Dlamini") == find_files_with("he denies") == []


@pytest.mark.parametrize(
    "step", ["stage_snapshot_erasure", "erase_from_database", "apply_inbox_erasure", "run"]
)
def test_a_rerun_finishes_an_interrupted_purge(desk, mmic, monkeypatch, step):
    rows = [{"id": "a", "text": SECRET}, {"id": "b", "text": FARES}]
    desk(rows).rule("Dlamini", "false", note="Dlamini denies it")
    write_rows(Project.find().inbox / "done/day/tips.csv", rows)

    def interrupt(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(purge, step, interrupt)
        mmic("purge", "a", "--yes")
    assert "Erased" in mmic("purge", "a", "--yes")
    assert find_files_with("Dlamini") == []
    assert list_post_keys() == ["tips/b"]
