import json
from pathlib import Path

import pandas as pd

from mmic.dataset.stored import source_posts
from mmic.inference.harms import describe_harms
from mmic.project import Project
from mmic.services.desk_ingest import ingest_desk
from tests.making import encoded, notice, write_rows

WATER = "village water poison hidden from the children every morning"
FARES = "mayor candidate bribe ballot station rigged election"
ROWS = [
    {"id": "a", "text": WATER, "date": "2024-03-01", "platform": "whatsapp"},
    {"id": "b", "text": WATER.upper() + "!", "date": "2024-03-02", "platform": "WHT"},
    {"id": "c", "text": FARES, "date": "2024-03-03", "platform": ""},
]


def labels():
    posts = source_posts(Project.find(), "tips").set_index("id")
    return posts["label"].dropna().to_dict()


def test_one_ruling_covers_a_claim_counts_at_once_and_reaches_the_raw_data(desk, mmic):
    reviewer = desk(ROWS)
    page = reviewer.get("/").text
    assert "2 claims" in page and "since 2024-03-01 · English · <bdi>WhatsApp</bdi></span>" in page
    assert "needs 20 more rulings" in page

    page = reviewer.rule("poison", "misleading", note="=1+1", link="https://example.org/x").text
    assert "for 2 complaints" in page and "1 claim." in page and "needs 19 more" in page
    assert "the same claim was ruled misinformation" in mmic("search", "--text", WATER)
    assert labels() == {} and ingest_desk(Project.find())
    assert labels() == {"a": 1, "b": 1} and not ingest_desk(Project.find())

    mmic("desk", "export", "out.csv")
    table = pd.read_csv("out.csv")
    assert table[["id", "rating", "note"]].values.tolist() == [
        [id, "misleading", "'=1+1"] for id in "ab"
    ]
    (review,) = json.loads(reviewer.get("/rulings.json").text)
    assert (review["claimReviewed"], review["url"]) == (WATER, "https://example.org/x")
    Path("out.json").write_text(json.dumps([review]))
    assert "1 new fact-checks" in mmic("add", "fact-checks", "out.json")

    assert "2 claims" in reviewer.submit("/undo", number=1).text
    assert ingest_desk(Project.find()) and labels() == {}
    assert "since undone" in reviewer.get("/history").text


def test_a_colleagues_ruling_is_named_and_not_overwritten(desk):
    first, second = desk(ROWS), desk(name="Bongani")
    stale = second.card("poison")
    first.rule("poison", "false")
    answer = second.submit("/rule", verdict="not misinformation", **stale)
    assert answer.status_code == 409 and "Ayanda ruled “false”" in answer.text
    first.submit("/undo", number=1)
    first.rule("poison", "cannot be decided")
    assert second.submit("/undo", number=1).status_code == 409


def test_a_ruling_covers_no_complaint_that_was_not_on_the_card(desk):
    reviewer = desk(ROWS)
    stale = reviewer.card("poison")
    desk([{"id": "d", "text": WATER}], "Bongani")
    assert reviewer.submit("/rule", verdict="false", **stale).status_code == 409

    reviewer.submit("/take-out", key="tips/d")
    assert "3 claims" in desk(name="Bongani").get("/").text  # also once the cards are drawn again


def test_the_later_of_an_export_and_the_desk_stands_and_a_repeat_is_not_later(desk, mmic, tmp_path):
    def add_export(verdict, platform=""):
        rows = [ROWS[0] | {"label": ""}, ROWS[2] | {"label": verdict, "platform": platform}]
        mmic("add", "table", write_rows(tmp_path / "tips.csv", rows))

    reviewer = desk(ROWS)
    card = reviewer.card("bribe")
    add_export("real")
    reviewer.submit("/rule", verdict="false", **card)
    assert "disagree on 1 posts" in ingest_desk(Project.find())[-1].text
    assert labels() == {"c": 1}
    add_export("real", platform="Facebook")
    assert labels() == {"c": 1}
    assert "an export not misinformation. The later stands: <b>mis" in desk().get("/history").text
    add_export("unproven")
    assert labels() == {}


def test_a_withdrawn_batch_of_rulings_is_not_ingested_again(desk, mmic):
    reviewer = desk(ROWS)
    reviewer.rule("bribe", "false")
    ingest_desk(Project.find())
    mmic("remove", "tips", "--batch", 2)
    assert labels() == {}
    ingest_desk(Project.find())
    assert labels() == {}
    reviewer.rule("bribe", "false")
    ingest_desk(Project.find())
    assert labels() == {"c": 1}


def test_a_removed_post_is_nowhere_in_the_desk(desk, mmic):
    desk(ROWS).rule("bribe", "false", note="the mayor denies it")
    desk([{"id": "d", "text": f"{FARES} ward"}])
    mmic("remove", "tips", "c")
    stored = b"".join(file.read_bytes() for file in Project.find().desk.parent.glob("desk.db*"))
    assert b"denies" not in stored and b"tips/c" not in stored
    assert b"(c)" not in stored and b"(c," not in stored and b"post c," not in stored
    assert f'{FARES}"'.encode() not in stored and WATER.encode() in stored


def test_a_checked_post_is_stored_only_if_it_is_kept(desk):
    reviewer = desk(ROWS)
    reviewer.rule("poison", "false")
    upload = {"files": ("<b>.html", encoded(notice("Schools close on Monday")))}
    assert "Ruled before" in reviewer.submit("/check", text=WATER).text
    page = reviewer.submit("/check", upload).text
    assert "Schools close on Monday" in page and "kept-at-desk" not in Project.find().sources

    reviewer.submit("/keep", id=page.partition('name="id" value="')[2][:12])
    ingest_desk(Project.find())
    page = desk().get("/?words=schools").text
    picture = desk().get(page.partition('class="picture" href="')[2].partition('"')[0])
    assert picture.headers["content-type"] == "image/png"


def test_a_claim_that_could_do_harm_comes_first(desk):
    scam = "Your grant is ready, reply with your PIN"
    page = desk([*ROWS, {"id": "d", "text": scam}]).get("/").text
    assert page.index(scam) < page.index(WATER) < page.index(FARES)
    assert describe_harms("The election has been POSTPONED") and not describe_harms(
        "A pin on the voting map"
    )


def test_the_desk_works_before_the_first_source_and_after_the_last(desk, mmic):
    assert "No claim awaits" in desk().get("/").text
    reviewer = desk(ROWS)
    reviewer.rule("bribe", "false")
    ingest_desk(Project.find())
    mmic("remove", "tips")
    assert "Nothing has been ruled" in reviewer.get("/history").text
    assert "No claim awaits" in reviewer.get("/").text
    assert not Project.find().desk_snapshots.exists()
