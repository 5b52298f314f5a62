"""A post has one verdict, which is tied to its content and survives a restore."""

import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from mmic.dataset.split import split_posts
from mmic.dataset.stored import desk_posts, source_posts
from mmic.project import Project
from mmic.services.desk_ingest import has_pending_changes, ingest_desk
from mmic.settings import Split
from tests.making import claims, photograph, posts_of, write_rows

WATER = "village water poison hidden from the children every morning"
FARES = "mayor candidate bribe ballot station rigged election"
NO_LINKS = np.empty((0, 2), int)


def read_training_labels():
    return source_posts(Project.find(), "tips").set_index("id")["label"].dropna().to_dict()


def read_exports(reviewer):
    """Return the ids in the CSV export, and the claims in the ClaimReview export."""
    table = pd.read_csv(io.BytesIO(reviewer.get("/rulings.csv").content))
    reviews = json.loads(reviewer.get("/rulings.json").text)
    return list(table["id"]), [review["claimReviewed"] for review in reviews]


def read_settlement_form(reviewer):
    page = reviewer.get("/history").text
    return dict(re.findall(r'name="(key|shown|seen)" value="(.*?)"', page))


@pytest.fixture
def add_rows(mmic, tmp_path):
    def add(*rows):
        return mmic("add", "table", write_rows(tmp_path / "tips.csv", rows))

    return add


@pytest.mark.parametrize("is_ingested", [False, True])
def test_another_message_under_a_ruled_id_waits_for_its_own_verdict(desk, add_rows, is_ingested):
    reviewer = desk([{"id": "a", "text": WATER}])
    reviewer.rule("poison", "false")
    if is_ingested:
        ingest_desk(Project.find())
    add_rows({"id": "a", "text": FARES})
    assert read_exports(reviewer) == ([], [])
    assert FARES in reviewer.get("/").text
    history = reviewer.get("/history").text
    assert "the message has changed since" in history
    assert FARES not in history
    ingest_desk(Project.find())
    assert read_training_labels() == {}


def test_a_ruling_survives_punctuation_but_not_an_attachment_that_no_one_saw(
    desk, add_rows, tmp_path
):
    reviewer = desk([{"id": "a", "text": WATER}])
    reviewer.rule("poison", "not misinformation")
    add_rows({"id": "a", "text": f"{WATER.capitalize()}!"})
    assert read_exports(reviewer)[0] == ["a"]
    photograph(0).save(tmp_path / "a.png")
    add_rows({"id": "a", "text": WATER, "image": "a.png"})
    assert read_exports(reviewer) == ([], [])
    assert "1 claim." in reviewer.get("/").text


def test_withdrawing_a_message_returns_each_ruling_to_its_own_content(desk, add_rows, mmic):
    reviewer = desk([{"id": "a", "text": WATER}])
    reviewer.rule("poison", "false")
    desk([{"id": "a", "text": FARES}], "Bongani")
    reviewer.rule("bribe", "not misinformation")
    ingest_desk(Project.find())
    assert read_training_labels() == {"a": 0}
    mmic("remove", "tips", "--batch", 2)
    assert read_training_labels() == {"a": 1}
    assert read_exports(reviewer) == (["a"], [WATER])


@pytest.mark.parametrize("is_ingested", [False, True])
def test_no_verdict_reopens_a_ruled_post_every_time(desk, add_rows, is_ingested):
    reviewer = desk([{"id": "a", "text": WATER}])
    for _ in range(2):
        reviewer.rule("poison", "false")
        if is_ingested:
            ingest_desk(Project.find())
        assert "1 posts no longer have a verdict" in add_rows({"id": "a", "verdict": "no verdict"})
        assert read_exports(reviewer) == ([], [])
        assert "1 claim." in reviewer.get("/").text
    assert "Nothing changed" in add_rows({"id": "a", "verdict": "no verdict"})


def test_a_cumulative_export_does_not_revert_a_correction(desk, add_rows):
    add_rows({"id": "a", "text": WATER, "label": "real"})
    add_rows({"id": "a", "verdict": "fake"})
    add_rows({"id": "a", "text": WATER, "label": "real"}, {"id": "b", "text": FARES, "label": ""})
    assert read_training_labels() == {"a": 1}
    add_rows({"id": "a", "text": WATER, "label": "unproven"})
    assert read_training_labels() == {}


@pytest.mark.parametrize("undo_first", [False, True])
def test_an_overruled_ruling_is_not_exported_and_can_be_settled(desk, add_rows, undo_first):
    reviewer = desk([{"id": "a", "text": WATER}])
    reviewer.rule("poison", "false")
    add_rows({"id": "a", "text": WATER, "label": "real"})
    assert read_exports(reviewer) == ([], [])
    assert "since overruled by an export" in reviewer.get("/history").text
    if undo_first:
        assert "did not return to the queue" in reviewer.submit("/undo", number=1).text
    form = read_settlement_form(reviewer)
    history = reviewer.submit("/settle", verdict="misleading", **form).text
    assert "Conflict" not in history
    assert read_exports(reviewer) == (["a"], [WATER])
    assert reviewer.submit("/settle", verdict="false", **form).status_code == 409
    ingest_desk(Project.find())
    assert read_training_labels() == {"a": 1}


@pytest.mark.parametrize("action", ["undo", "correct"])
def test_no_card_keeps_quoting_a_ruling_that_has_lapsed(desk, add_rows, action):
    reviewer = desk([{"id": "a", "text": WATER}])
    reviewer.rule("poison", "false")
    desk([{"id": "b", "text": f"{WATER} again"}], "Bongani")
    assert "A similar post was ruled" in reviewer.get("/?words=again").text
    if action == "undo":
        reviewer.submit("/undo", number=1)
    else:
        add_rows({"id": "a", "verdict": "no verdict"})
        reviewer.get("/history")
    page = reviewer.get("/?words=again").text
    assert "again" in page
    assert "was ruled" not in page
    assert "was ruled" not in desk(name="Bongani").get("/?words=again").text


@pytest.mark.parametrize("lose_snapshots", [False, True])
def test_an_older_copy_of_the_desk_reverts_no_ingested_ruling(desk, tmp_path, lose_snapshots):
    reviewer = desk([{"id": "a", "text": WATER}])
    project = Project.find()
    reviewer.rule("poison", "false")
    ingest_desk(project)
    shutil.copytree(project.desk.parent, tmp_path / "backup")
    reviewer.submit("/undo", number=1)
    reviewer.rule("poison", "not misinformation", note="the lab disagrees")
    ingest_desk(project)
    shutil.rmtree(project.desk.parent)
    shutil.copytree(tmp_path / "backup", project.desk.parent)
    if lose_snapshots:
        shutil.rmtree(project.desk_snapshots)

    assert list(desk_posts(project)["label"]) == [0]
    ingest_desk(project)
    assert read_training_labels() == {"a": 0}
    history = reviewer.get("/history").text
    assert "since undone" in history
    assert ("the lab disagrees" in history) != lose_snapshots


def test_a_snapshot_holds_each_record_once_and_no_secret(desk):
    reviewer = desk([{"id": "a", "text": WATER}, {"id": "b", "text": FARES}])
    project = Project.find()
    for words in ("poison", "bribe"):
        reviewer.rule(words, "false", note=f"note on {words}")
        assert has_pending_changes(project)
        ingest_desk(project)
        assert not has_pending_changes(project)
    snapshots = "".join(path.read_text() for path in project.desk_snapshots.iterdir())
    assert snapshots.count("note on poison") == snapshots.count("note on bribe") == 1
    assert "argon2" not in snapshots
    assert reviewer.csrf not in snapshots


def test_the_posts_of_one_ruling_share_a_split(desk):
    rows = [{"id": f"copy{number}", "text": "Vote Thursday"} for number in range(30)]
    desk(rows).rule("Thursday", "false")
    ingest_desk(Project.find())
    posts = source_posts(Project.find(), "tips")
    assert split_posts(posts, NO_LINKS, Split())["group"].nunique() == 1
    assert split_posts(posts.assign(rulings=""), NO_LINKS, Split())["split"].nunique() == 3


def test_a_later_ruling_moves_only_its_own_posts_and_only_towards_training():
    posts = posts_of(claims(200, 0))
    before = split_posts(posts, NO_LINKS, Split())["split"]
    indexes = [before.eq("test").idxmax(), before.eq("train").idxmax()]
    rulings = pd.Series("", posts.index).mask(posts.index.isin(indexes), "2@2027-01-01")
    after = split_posts(posts.assign(rulings=rulings), NO_LINKS, Split())["split"]
    assert after[after != before].to_dict() == {indexes[0]: "train"}


def test_a_withdrawn_batch_of_rulings_stays_withdrawn_when_the_desk_is_restored(desk, mmic):
    desk([{"id": "a", "text": WATER}]).rule("poison", "false")
    ingest_desk(Project.find())
    mmic("remove", "tips", "--batch", 2)
    shutil.rmtree(Project.find().desk.parent)
    assert read_exports(desk()) == ([], [])
    ingest_desk(Project.find())
    assert read_training_labels() == {}


def test_a_ruling_that_is_in_force_again_can_be_split(desk, add_rows, mmic):
    desk([{"id": "a", "text": WATER}]).rule("poison", "false")
    add_rows({"id": "a", "verdict": "no verdict"})
    ingest_desk(Project.find())
    mmic("remove", "tips", "--batch", 2)
    posts = split_posts(source_posts(Project.find(), "tips"), NO_LINKS, Split())
    assert posts[["label", "stratum", "split"]].to_numpy().tolist() == [[1, 1, "train"]]
