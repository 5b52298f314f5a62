"""One key must rule only on what the reviewer sees."""

import html
import re

import pandas as pd
import pytest

from mmic.dataset.demo.drawing import screenshot
from mmic.matching.cards import compute_copy_keys
from mmic.project import Project
from mmic.storage.desk_database import connect_database
from tests.making import posts_of, write_rows

HOAX = "The tap water in the northern suburbs has been poisoned"


def read_cards():
    """Return the set of post ids on each card."""
    with connect_database(Project.find()) as database:
        rows = database.execute("SELECT group_concat(key, ' ') FROM waiting GROUP BY claim")
        return [{key.removeprefix("tips/") for key in keys.split()} for (keys,) in rows]


def test_no_two_claim_groups_share_a_card(desk, real_data):
    table = pd.read_csv(real_data / "election-week/claim-groups.csv").set_index("id")
    desk(table.reset_index()[["id", "text"]].to_dict("records"))
    cards = read_cards()
    assert all(table.loc[list(card), "expected_group"].nunique() == 1 for card in cards)
    assert [card for card in cards if len(card) > 1] in (
        [{"c1", "c5"}, {"c6", "c9"}],
        [{"c6", "c9"}, {"c1", "c5"}],
    )


@pytest.mark.parametrize(
    ("first", "second", "is_copy"),
    [
        ({"text": HOAX}, {"text": f"*{HOAX.upper()}*!!"}, True),
        (
            {"text": "See https://a.example/x?utm_source=1"},
            {"text": "See https://a.example/x"},
            True,
        ),
        ({"text": HOAX}, {"text": HOAX.replace("has", "has not")}, False),
        ({"text": "No, vaccines are safe"}, {"text": "No vaccines are safe"}, False),
        ({"text": "Do ~not~ drink it"}, {"text": "Do not drink it"}, False),
        ({"text": "Help is now here"}, {"text": "Help is nowhere"}, False),
        ({"text": "Pay at https://a.example/x"}, {"text": "Pay at https://b.example/x"}, False),
        ({"text": "It costs R1.50"}, {"text": "It costs R150"}, False),
        ({"text": "👍"}, {"text": "👎"}, False),
        ({"text": HOAX}, {"text": HOAX, "images": ["voice note"]}, False),
        ({"text": HOAX, "images": ["a", "b"]}, {"text": HOAX, "images": ["b", "a"]}, True),
        ({"text": "Look", "notes": "missing"}, {"text": "Look", "notes": "missing"}, False),
    ],
)
def test_copies_have_the_same_normalized_text_and_attachments(first, second, is_copy):
    first_key, second_key = compute_copy_keys(posts_of([first, second]), "images")
    assert (first_key == second_key) == is_copy


def test_a_copy_with_its_own_screenshot_has_its_own_card(desk, tmp_path):
    screenshot(HOAX, 0).save(tmp_path / "shot.png")
    rows = [{"id": "a", "text": HOAX, "image": ""}, {"id": "b", "text": HOAX, "image": "shot.png"}]
    page = desk(rows).get("/").text
    assert sorted(map(sorted, read_cards())) == [["a"], ["b"]]
    assert page.count('class="picture"') == 1


def test_only_the_checked_text_itself_is_headed_as_false(desk, mmic, tmp_path):
    checks = [{"id": "water", "claim": HOAX, "rating": "False"}]
    mmic("add", "fact-checks", write_rows(tmp_path / "checks.csv", checks))
    texts = [HOAX.upper(), f"{HOAX} is what no lab has found", f"Officials: {HOAX}, a lie"]
    page = desk([{"id": index, "text": text} for index, text in enumerate(texts)]).get("/").text
    sections = [html.unescape(section) for section in page.split("<section")[1:]]
    for section in sections:
        is_same_text = texts[0] in section
        heading = re.search("<h3>(.*)</h3>", section)[1]
        assert (heading == "This claim has been found false") == is_same_text
        assert ("the same claim" in section.lower()) == is_same_text
    assert len(sections) == 3
