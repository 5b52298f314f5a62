import pytest

from mmic.experiments.drift import SIGNS, alarms, measure_drift
from tests.making import batches, claims, flipped

KNOWN = batches(claims(300, 100))


@pytest.fixture(scope="module")
def signs(detector, demo):
    champion = detector(KNOWN)
    return lambda rows: alarms(measure_drift(champion, batches(rows), KNOWN, demo[1]))


def test_fresh_posts_of_the_same_kind_seldom_raise_an_alarm(signs):
    assert sum(bool(signs(claims(30, seed))) for seed in range(40)) <= 2


def test_other_posts_shift_the_features_and_go_to_review(signs):
    assert {SIGNS["shift"], SIGNS["reviewed"]} <= set(signs(claims(30, 0, topic=1)))


def test_verdicts_that_change_their_meaning_cost_only_accuracy(signs):
    assert signs(flipped(claims(30, 0))) == [SIGNS["accuracy"]]


def test_one_post_is_too_few_to_tell(signs):
    assert signs(claims(1, 0, topic=1)) == []
