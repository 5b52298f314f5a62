import numpy as np
import pandas as pd
import pytest

from mmic.dataset.demo.drawing import screenshot
from mmic.evaluation.metrics import calibration_error
from mmic.inference.detector import DEMO
from mmic.inference.matcher import UNREAD
from mmic.media.language import language_of
from mmic.models import calibration, neighbours, outliers, review
from mmic.settings import Review
from mmic.sources.posts import TOO_LONG
from tests.making import batches, claims, encoded, posts_of

KNOWN = claims(400, 100)
SEPEDI = "Batho ba bantši ba re meetse a motse a tla tswalelwa gosasa mesong ka lebaka la komelelo"


def overconfident(count, seed):
    random = np.random.default_rng(seed)
    logits = random.normal(-1, 3, count)
    labels = (random.random(count) < 1 / (1 + np.exp(-logits))).astype(int)
    chance = 1 / (1 + np.exp(-3 * logits))
    return np.column_stack([1 - chance, chance]), labels


def test_calibration_repairs_overconfidence():
    (seen, labels), (fresh, fresh_labels) = overconfident(1000, 0), overconfident(5000, 1)
    factor = calibration.fit_temperature(calibration.logs(seen), labels)
    assert calibration_error(fresh_labels, fresh) > 0.08
    assert calibration_error(fresh_labels, calibration.calibrate(fresh, factor)) < 0.03


def test_the_stated_error_rate_holds_for_each_class_nine_times_in_ten():
    fresh, labels = overconfident(20_000, 99)
    rates = []
    for seed in range(100):
        limits = calibration.thresholds(*overconfident(500, seed), np.arange(500), Review())
        slipped = ~calibration.is_unsure(fresh, limits) & (fresh.argmax(1) != labels)
        rates.append([slipped[labels == label].mean() for label in (0, 1)])
    assert (np.array(rates) > 0.05).mean(axis=0).max() <= 0.12
    assert np.mean(rates) > 0.02  # it would be no feat to decide nothing


def test_five_percent_needs_forty_five_groups_of_each_class_however_large():
    def limits(rare):
        groups = np.arange(100 + rare).repeat(10)
        labels = (groups >= 100).astype(int)
        return calibration.thresholds(np.eye(2)[labels], labels, groups, Review())

    assert limits(44) is None and list(limits(45)) == [0.5, 0.5]


def test_one_wrong_copy_counts_against_its_group():
    labels, groups = np.arange(2).repeat(90), np.arange(90).repeat(2)
    probabilities = np.eye(2)[labels]
    probabilities[-1] = [0.9, 0.1]
    assert list(calibration.thresholds(probabilities, labels, groups, Review())) == [0.5, 0.1]


def test_unfamiliar_pictures_are_noticed_and_fresh_familiar_ones_are_not():
    random = np.random.default_rng(0)
    seen, fresh = random.normal(size=(2, 400, 100))
    learnt = outliers.learn_region(seen, np.arange(400), 0.01)
    assert outliers.is_outlier(fresh, learnt).mean() < 0.04
    assert outliers.is_outlier(fresh + 1, learnt).mean() > 0.9


def test_real_english_on_any_subject_is_english_and_nine_other_languages_are_not(real_data):
    articles = pd.read_csv(real_data / "languages.csv")
    english = articles["text"].map(language_of) == "eng"
    assert english.equals(articles["language"] == "ENG")
    for table in ("africacheck/claims.csv", "screenshot-text.csv"):
        assert (pd.read_csv(real_data / table)["text"].map(language_of) == "eng").mean() > 0.99


@pytest.fixture(scope="module")
def champion(detector):
    return detector(batches(KNOWN))


def test_posts_on_its_subject_are_decided_and_others_are_not(champion):
    same, other = (champion.score(posts_of(claims(100, 1, topic))) for topic in (0, 1))
    assert same["needs_review"].mean() < 0.6
    assert other["reason"].str.contains(neighbours.STRANGE).all()


def test_a_subject_on_which_it_was_wrong_goes_to_review(detector):
    noise = [row | {"label": n // 2 % 2} for n, row in enumerate(claims(80, 2, topic=1))]
    champion = detector(batches(KNOWN, noise))
    same, other = (champion.score(posts_of(claims(100, 1, topic))) for topic in (0, 1))
    assert same["needs_review"].mean() < 0.7
    assert other["reason"].str.contains(neighbours.UNRELIABLE).mean() > 0.8


def test_english_is_never_called_foreign_and_sepedi_is(champion):
    shown = encoded(screenshot("Tap water in the northern suburbs is poisoned until Friday", 0))
    reasons = champion.score(posts_of([{"images": [shown]}, {"text": SEPEDI}]))["reason"]
    assert [neighbours.FOREIGN in reason for reason in reasons] == [False, True]


def test_without_skill_it_decides_nothing(detector):
    labels = np.random.default_rng(0).integers(2, size=len(KNOWN))
    noise = [row | {"label": label} for row, label in zip(KNOWN, labels, strict=True)]
    answers = detector(batches(noise)).score(posts_of(claims(50, 1)))
    assert set(answers["reason"]) == {review.NO_SKILL}


def test_it_learns_the_validation_posts_and_no_test_post(champion):
    posts = batches(KNOWN)
    assert champion.has_learnt(posts).equals(posts["split"] != "test")


def test_even_without_the_rulings_it_decides_no_altered_or_overruled_post(champion):
    learnt = batches(KNOWN).query("split != 'test'")
    altered = champion.score(posts_of([{"text": f"not {text}"} for text in learnt["text"]]))
    assert altered["reason"].str.contains(neighbours.ALTERED).all()
    for spelling in (str.lower, str.upper):  # capitals mislead the tiny encoders
        same = champion.score(posts_of([{"text": spelling(text)} for text in learnt["text"]]))
        wrong = (same["probability"] > 0.5).to_numpy() != learnt["label"].to_numpy(bool)
        assert np.array_equal(same["reason"].str.contains(neighbours.OVERRULED), wrong)
    assert wrong.any()


@pytest.mark.parametrize("name", ["mmic", "mmic+"])
def test_each_post_gets_an_answer_or_a_reason_in_order(detector, name):
    message = "Taxi fares rise by two rand from Monday"
    rows = [
        {"images": [encoded(screenshot(message, 0))]},
        {"text": SEPEDI},
        {"text": "Is this true?", "images": [b"not a picture"]},
        {"text": "?!"},
        {"text": "x" * 100_001},
        {"text": "words", "topics": "hate speech"},
    ]
    answers = detector(model=name).score(posts_of(rows))
    assert list(answers["id"]) == [f"p{n}" for n in range(6)]
    assert list(answers["label"] != "") == list(answers["probability"].notna()) == [1] * 3 + [0] * 3
    assert answers["image_text"][0].split() == message.split()
    expected = [review.NOTHING_TO_READ, "no text", TOO_LONG, "not assessed"]
    for reason, part in zip(answers["reason"][2:], expected, strict=True):
        assert part in reason
    assert answers["needs_review"][1:].all()


def test_with_too_few_posts_for_the_rate_everything_goes_to_review(detector):
    answers = detector(batches(KNOWN), error_rate=0.01, demo=True).score(
        posts_of([{"text": "The clinic opens"}])
    )
    assert list(answers["reason"]) == [f"{review.TOO_FEW}; {DEMO}"]
    assert answers["probability"].notna().all()


def test_a_model_without_local_posts_sends_them_to_review(detector):
    titles = batches(claims(300, 0)).assign(local=False)
    champion, title = detector(titles), claims(1, 1)[0]["text"]
    shown = encoded(screenshot("Taxi fares rise by two rand from Monday", 0))
    rows = [{"text": title}, {"text": title, "images": [shown]}]
    reasons = champion.score(posts_of(rows))["reason"]
    assert list(reasons) == [review.NO_LOCAL_POSTS, f"{review.NO_LOCAL_POSTS}; {UNREAD}"]
