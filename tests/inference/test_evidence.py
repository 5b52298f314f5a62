"""Fact-checks and rulings as evidence, with the real encoders."""

import pandas as pd
import pytest

import mmic as library
from mmic.dataset.demo.drawing import screenshot
from mmic.inference.evidence import FACT_CHECK, RULING, SHOWN
from mmic.inference.pipeline import triage
from mmic.inference.rulings import match
from tests.making import batches, claims, posts_of, write_rows

HOAX = "Tap water in the northern suburbs has been poisoned and is unsafe to drink"
CHECKS = [
    {"id": "water", "claim": HOAX, "rating": "False", "url": "https://checks.example.org/water"},
    {"id": "clinic", "claim": "The clinic gives free flu vaccines to pensioners", "rating": "True"},
    {"id": "evil", "claim": "<b>Bread is banned</b> from Friday", "url": "javascript:alert(1)"},
]
CHATTER = "We had a lovely weekend with the cousins, and the weather was kind to us all along. " * 4
POSTS = {
    "other topic": "The rugby final has been moved to the evening",
    "paraphrase": "Don't drink from the tap in the northern suburbs, the water was poisoned",
    "forward": f"{CHATTER} {HOAX}. {CHATTER}",
    "afrikaans": "Kraanwater in die noordelike voorstede is vergiftig en onveilig om te drink",
    "denial": f"The city denies that {HOAX.lower()}",
    "true": "Pensioners get free flu vaccines at the clinic",
    "markup": CHECKS[2]["claim"],
}


@pytest.fixture
def checked(mmic, tmp_path):
    mmic("add", "fact-checks", write_rows(tmp_path / "c.csv", CHECKS, publisher="Checks"))
    return write_rows(tmp_path / "new.csv", [{"id": k, "text": v} for k, v in POSTS.items()])


def test_search_needs_no_model_and_tells_the_same_claim_from_a_related_one(mmic, checked):
    mmic("search", checked, "-o", "found.csv")
    found = pd.read_csv("found.csv", dtype={"same_claim": str}).query("rank == 1").set_index("id")
    same = found.index[found["same_claim"] == "true"]
    assert set(same) == {"paraphrase", "forward", "afrikaans", "true", "markup"}
    assert set(found["match_id"][["paraphrase", "forward", "afrikaans", "denial"]]) == {"water"}
    assert "denies" in found["differences"]["denial"]
    screenshot(HOAX, 0).save("shot.png")
    assert 'same claim was rated "False" by Checks' in mmic("search", "--image", "shot.png")
    assert 'a similar claim was rated "False"' in mmic("search", "--text", POSTS["paraphrase"])
    assert list(found.index[found["same_text"]]) == ["markup"]


def test_with_no_labels_the_queue_is_ranked_by_evidence(mmic, checked, page, tmp_path):
    assert "no model yet" in mmic("predict", checked, "-o", tmp_path / "queue.html")
    page.goto((tmp_path / "queue.html").as_uri())
    assert page.locator("h2").all_inner_texts().count("This claim has been found false") == 0
    assert set(page.locator("header bdi:first-child").all_inner_texts()[:3]) == {
        "paraphrase",
        "forward",
        "afrikaans",
    }
    links = page.locator("a").evaluate_all("links => links.map(link => link.href)")
    assert set(links) == {CHECKS[0]["url"]} and "<b>Bread" in page.inner_text("main")


def test_python_shows_the_evidence(checked, model_folder):
    answer = library.load(model_folder()).predict([POSTS["paraphrase"]]).iloc[0]
    assert answer["needs_review"] and CHECKS[0]["url"] in answer["evidence"]


@pytest.mark.parametrize("verdict", ["false", "true", "mixed", "unknown"])
def test_evidence_clears_nothing_and_stops_a_label_that_it_does_not_support(detector, verdict):
    champion, posts = detector(batches(claims(400, 100))), posts_of(claims(40, 1))
    before, _ = triage(champion, posts, 0)
    known = {"kind": FACT_CHECK, "verdict": verdict, "rating": verdict, "same_claim": True}
    known["same_text"] = False
    evidence = [[dict.fromkeys([*SHOWN, "differences"], "") | known]] * 39 + [[]]
    champion.match = lambda decoded: match(decoded, None, []).assign(evidence=evidence)
    after, _ = triage(champion, posts, 0)

    supported = before["label"] == {"false": "misinformation", "true": "not misinformation"}.get(
        verdict
    )
    assert after["needs_review"][:39].equals((before["needs_review"] | ~supported)[:39])
    assert after["reason"][:39].str.contains(f'rated "{verdict}"').all()
    assert after["label"].equals(before["label"]) and not before["needs_review"].all()
    assert verdict != "false" or after["rank"][39] == after["rank"].max()


@pytest.mark.parametrize("kind", [FACT_CHECK, RULING])
def test_a_cleared_post_may_differ_from_a_true_ruling_but_not_from_a_fact_check(detector, kind):
    champion, posts = detector(batches(claims(400, 100))), posts_of(claims(40, 1))
    before, _ = triage(champion, posts, 0)
    known = {"kind": kind, "verdict": "true", "differences": "the figures differ"}
    evidence = [[dict.fromkeys(SHOWN, "") | known | {"same_claim": False, "same_text": False}]] * 40
    champion.match = lambda decoded: match(decoded, None, []).assign(evidence=evidence)
    after, _ = triage(champion, posts, 0)

    cleared = ~before["needs_review"] & (before["label"] == "not misinformation")
    assert cleared.any() and after["needs_review"].equals(~(cleared & (kind == RULING)))
