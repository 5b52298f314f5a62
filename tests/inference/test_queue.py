import json
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from mmic.dataset.demo.drawing import screenshot
from mmic.inference.explanation import EFFECTS, WORD, weakening
from mmic.inference.output import in_words, write_queue
from mmic.inference.pipeline import triage
from tests.making import batches, claims, encoded, photograph, posts_of

MESSAGE = "Drinking boiled garlic water every night cures the flu, a nurse at the clinic says"
MARKUP = '<img src=x onerror="document.title=1"></script><b id=bold>'
FORMULA = '=HYPERLINK("http://example.org")'
ROWS = [
    {"text": MESSAGE, "platform": "WhatsApp", "language": "ENG"},
    {"text": "Is this true?", "images": [encoded(screenshot(MESSAGE, 0))], "platform": "Facebook"},
    {"text": MESSAGE, "topics": "hate speech"},
    {"id": FORMULA, "text": FORMULA + MARKUP + "\x07", "platform": MARKUP},
    {"text": "Die pad na die dorp is toe, sê die raad", "language": "AFR"},
    {"text": "A flooded street in the town centre", "images": [encoded(photograph(0))]},
    {"text": ""},
    {"text": MESSAGE.upper(), "platform": "Telegram"},
]


@pytest.fixture(scope="module")
def scored(detector):
    champion = detector()
    champion.rulings = champion.decode(posts_of([{"id": "OLD1", "text": MESSAGE, "label": 1}]))
    return triage(champion, posts_of(ROWS), explain=2)[0], champion, champion.decode(posts_of(ROWS))


def test_what_is_not_assessed_comes_first_and_copies_share_a_rank(scored):
    queue = scored[0]
    assert list(queue["rank"][[2, 6]]) == [1, 2] and queue["probability"][[2, 6]].isna().all()
    assert queue["rank"][0] == queue["rank"][7] and list(queue["copies"][:3]) == [2, 1, 1]
    unruled = queue[queue["needs_review"]]
    assert unruled.groupby("rank")["probability"].max().dropna().is_monotonic_decreasing
    assert queue["key_words"].map(bool).sum() == 2


def test_the_effects_add_up_to_the_score_and_a_missing_part_has_none(scored):
    queue = scored[0].dropna(subset="probability")
    assert np.allclose(queue[EFFECTS].sum(axis=1), queue["probability"] - 0.5, atol=1e-4)
    assert (queue.loc[[0, 1], EFFECTS] != 0).values.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_post_scores_the_same_alone_as_in_a_batch(scored):
    queue, champion, _ = scored
    alone = [champion.score(posts_of([row]))["probability"][0] for row in ROWS]
    assert np.allclose(alone, queue["probability"], atol=1e-3, equal_nan=True)


def test_removing_the_key_words_moves_the_score_more_than_removing_others(detector):
    champion, random = detector(batches(claims(300, 100))), np.random.default_rng(0)
    decoded = champion.decode(posts_of(claims(10, 0)))
    effects = []
    for number, words in enumerate(triage(champion, posts_of(claims(10, 0)), 10)[0]["key_words"]):
        post = decoded.inputs[number : number + 1]
        others = sorted(set(WORD.findall(post["text"].iloc[0])) - set(words[:3]))
        removals = [words[:3], random.choice(others, 3, replace=False)]
        effects.append(weakening(champion, post, removals, decoded.featurizer))
    key, other = np.transpose(effects)
    assert (key > other).sum() >= 8 and key.mean() > 2 * abs(other.mean())


def test_every_format_carries_the_same_facts_and_runs_no_formula(scored, tmp_path):
    for kind in ("csv", "xlsx", "jsonl"):
        write_queue(*scored, tmp_path / f"queue.{kind}")
    text = pd.read_csv(tmp_path / "queue.csv")
    sheet = pd.read_excel(tmp_path / "queue.xlsx", engine="openpyxl")
    lines = pd.DataFrame(map(json.loads, (tmp_path / "queue.jsonl").read_text().splitlines()))
    assert list(text) == list(sheet) == list(lines)
    for table in (sheet, lines):
        assert np.allclose(table["probability"], text["probability"], equal_nan=True)
        assert table["id"][3] == FORMULA and table["needs_review"].equals(text["needs_review"])
    assert text["id"][3] == "'" + FORMULA
    assert "f" not in {c.data_type for c in chain(*load_workbook(tmp_path / "queue.xlsx").active)}
    assert text["ruled_before"][1] == "OLD1: misinformation (the same message)"
    assert lines["ruled_before"][1][0]["verdict"] == "misinformation"


def test_one_post_is_told_in_words(scored):
    told = "\n".join(in_words(scored[0].iloc[1]))
    assert all(part in told for part in ("probability", "garlic", "screenshot text", "OLD1"))


def test_an_empty_queue_can_be_written(scored, tmp_path):
    triage(scored[1], posts_of(ROWS)[:0], 20, [tmp_path / "queue.html", tmp_path / "queue.csv"])
    assert "No post awaits" in (tmp_path / "queue.html").read_text()


def test_the_page_works_by_keyboard_at_phone_width(scored, page, tmp_path):
    write_queue(*scored, tmp_path / "queue.html")
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.set_viewport_size({"width": 360, "height": 3000})
    page.goto((tmp_path / "queue.html").as_uri())
    shown = page.locator("section:visible")

    assert shown.count() == 7 and "Not assessed" in shown.first.text_content()
    assert "checks no facts" in page.inner_text("body")
    assert page.locator("#bold").count() == 0 and MARKUP in page.text_content("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].length") == 2

    page.keyboard.type("jjk")
    assert shown.first.evaluate("section => section === document.activeElement")
    page.keyboard.type("/SE die")  # finds "sê"
    assert shown.count() == 1 and "Afrikaans" in shown.text_content()
    page.get_by_label("Search").fill("")
    for name, value, count in [("Label", "not assessed", 2), ("Language", "Afrikaans", 1)]:
        page.get_by_label(name).select_option(value)
        assert shown.count() == count
        page.get_by_label(name).select_option("")
    for platform, id in [("Telegram", "p7"), ("WhatsApp", "p0")]:  # one of them is folded away
        page.get_by_label("Platform").select_option(platform)
        assert (
            "1 more copy" in shown.text_content() and page.get_by_text(id, exact=True).is_visible()
        )
    assert not errors and all(url.startswith(("file:", "data:")) for url in requests)


def test_the_key_words_go_to_the_copy_that_is_shown(scored):
    queue, _ = triage(scored[1], posts_of([{"text": MESSAGE}] * 2), 1)
    assert list(queue["key_words"].map(bool)) == [True, False]


def test_the_page_finds_phrases_shows_every_picture_and_keeps_its_place(scored, page, tmp_path):
    tall = encoded(photograph(0).resize((400, 4000)))
    rows = [
        {"text": "Don’t drink the tap water", "platform": "whatsapp"},
        {"text": "Tap dancers don't water plants", "platform": "WHT"},
        {"text": MESSAGE, "images": [tall, *(encoded(photograph(n)) for n in range(1, 5))]},
        *claims(30, 0),
    ]
    triage(scored[1], posts_of(rows), 0, [tmp_path / "queue.html"])
    page.goto((tmp_path / "queue.html").as_uri())
    shown, search = page.locator("section:visible"), page.get_by_label("Search")
    for query, count in [("don't", 2), ('"tap water"', 1), ("whatsapp", 2), ("OLD1", 1)]:
        page.locator("h1").click()
        page.keyboard.type(f"/{query}")
        assert (search.input_value(), shown.count()) == (query, count)
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.closest('section') !== null")
    assert page.get_by_label("Platform").inner_text().lower().count("whatsapp") == 1

    assert shown.locator("img").count() == 5
    shown.locator("img").first.click()
    box = shown.locator("img").first.bounding_box()
    assert box["height"] == pytest.approx(10 * box["width"], rel=0.02)
    shown.locator("summary").first.click()  # the next click is not lost
    assert shown.locator("details").first.evaluate("details => details.open")

    search.fill("")
    page.locator("h1").click()
    shown.last.scroll_into_view_if_needed()
    page.keyboard.press("j")
    assert page.evaluate("scrollY") > 2000
