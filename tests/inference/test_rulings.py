import pytest

from mmic.dataset.demo.drawing import screenshot
from mmic.inference.pipeline import triage
from mmic.inference.queue import warnings
from tests.making import batches, claims, encoded, photograph, posts_of

NOTICE = "The Umlazi clinic will never charge for a test. It opens at 08:00. See health.example.org"
HOAX = "Boiled onion water cures diabetes in three days, and doctors are hiding it"
CAPTION = "This is the flooded highway outside Durban"
FORGERIES = {
    NOTICE.replace("never", "now"): '"now" for "never"',
    NOTICE.replace("08:00", "13:00"): '"13:00" for "08:00"',
    NOTICE.replace("Umlazi", "Soweto"): '"Soweto" for "Umlazi"',
    NOTICE.replace("health.", "health-"): '"health-example.org" for "health.example.org"',
    f"FALSE. Do not share: {NOTICE}": 'adds "FALSE Do not share"',
}
RULED = [
    {"id": "notice", "text": NOTICE, "label": 0},
    {"id": "hoax", "text": "Is this true?", "images": [encoded(screenshot(HOAX, 0))], "label": 1},
    {"id": "flood", "text": CAPTION, "images": [encoded(photograph(0))], "label": 0},
    {"id": "yes", "text": "No school on Monday", "label": 0},
    {"id": "no", "text": "No school on Monday!", "label": 1},
]


@pytest.fixture(scope="module")
def champion(detector):
    return detector(batches(claims(400, 100)))


@pytest.fixture(scope="module")
def queue(champion):
    ruled = champion.decode(posts_of(RULED))

    def rank(rows, rulings=ruled):
        champion.rulings = rulings
        return triage(champion, posts_of(rows), 0)[0]

    return rank


def test_the_same_message_takes_its_ruling_typed_or_shown(queue):
    found = queue(
        [
            {"text": HOAX.upper()},
            {"text": "Please check", "images": [encoded(screenshot(HOAX, 5))]},
            {"text": f"*{NOTICE}*"},
            RULED[2],
        ]
    )
    assert list(found["label"]) == ["misinformation"] * 2 + ["not misinformation"] * 2
    assert not found["needs_review"].any() and set(found["rank"][:2]) == {1, 2}
    assert found["reason"][0] == "the same message was ruled misinformation (hoax)"


@pytest.mark.parametrize("is_ruled", [True, False], ids=["ruled", "in the same batch"])
def test_a_near_copy_is_its_own_card_shows_what_differs_and_goes_to_review(queue, is_ruled):
    rows = [{"text": text} for text in [NOTICE, *FORGERIES]]
    found = queue(rows) if is_ruled else queue(rows, None)
    assert found["rank"].is_unique and found["needs_review"][1:].all()
    assert list(found["differences"][1:]) == list(FORGERIES.values())
    assert found["needs_review"][0] != is_ruled


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"text": CAPTION, "images": [encoded(photograph(1))]}, "not the same"),
        ({"text": "No school Tuesday", "images": RULED[1]["images"]}, "not the same"),
        ({"text": NOTICE, "images": [encoded(screenshot(HOAX, 1))]}, "not the same"),
        ({"text": NOTICE, "images": [b"not a picture"]}, "not a picture"),
        ({"text": NOTICE, "topics": "hate speech"}, "not assessed"),
        ({"text": "no school on monday"}, "ruled both ways"),
        ({"text": NOTICE.replace("never charge", "never, charge")}, "not the same"),
    ],
    ids=["other photo", "own message", "other screenshot", "unread", "hate", "conflict", "comma"],
)
def test_a_ruling_settles_no_post_that_holds_more(queue, row, reason):
    found = queue([row]).iloc[0]
    assert found["needs_review"] and reason in found["reason"]


def test_nothing_that_needs_review_ranks_below_a_cleared_post(queue):
    found = queue([*claims(60, 1), *claims(20, 2, topic=1), {"text": NOTICE}])
    cleared = ~found["needs_review"] & (found["label"] == "not misinformation")
    assert cleared.sum() > 5 and found["rank"][~cleared].max() < found["rank"][cleared].min()


def test_a_batch_on_a_new_subject_is_announced(queue, champion):
    assert warnings(queue(claims(20, 1)), champion) == []
    assert "Most of these posts (20)" in warnings(queue(claims(20, 1, topic=1)), champion)[0]


def test_the_page_shows_the_difference_and_that_a_model_decides_nothing(detector, page, tmp_path):
    weak = detector(batches(claims(30, 0)))
    weak.rulings = weak.decode(posts_of(RULED[:1]))
    rows = [{"text": next(iter(FORGERIES))}, {"text": NOTICE}]
    triage(weak, posts_of(rows), 0, [tmp_path / "queue.html"])
    page.goto((tmp_path / "queue.html").as_uri())
    assert "decides nothing" in page.get_by_role("alert").inner_text()
    assert page.locator("h2").all_inner_texts() == [
        "Cannot tell",
        "Ruled before: not misinformation",
    ]
    assert '"now" for "never"' in page.locator("section").first.inner_text()
