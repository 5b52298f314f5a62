import pytest

from mmic.matching.claims import conflict
from mmic.media.text import links_in

CLAIM = "Voters in Durban will get R350 if they vote on Monday."


@pytest.mark.parametrize(
    "text",
    [
        CLAIM.replace("Durban", "Polokwane"),
        CLAIM.replace("Durban", "soweto").lower(),
        CLAIM.replace("R350", "R3 500"),
        CLAIM.replace("Monday", "Friday"),
        CLAIM.replace("will", "will not"),
        CLAIM.replace("will", "won't"),
        f"FALSE: {CLAIM}",
        f"{CLAIM} The commission denies this.",
        "If you vote on Monday in Polokwane you get R350.",
    ],
)
def test_another_place_figure_or_day_and_a_denial_conflict(text):
    assert conflict(text, CLAIM)


@pytest.mark.parametrize(
    "text",
    [
        CLAIM.upper(),
        f"Is this fake? {CLAIM}",
        f"Do not ignore this! {CLAIM} Tell 10 friends.",
        "Vote in Durban on Monday and R350 is yours",
    ],
)
def test_other_words_for_the_same_claim_do_not(text):
    assert not conflict(text, CLAIM)


def test_figures_count_across_languages():
    assert not conflict("Kiesers in Durban kry R350", CLAIM, same_language=False)
    assert conflict(
        "Kiesers in Polokwane kry R350", "Voters in Durban get R350", same_language=False
    )
    assert conflict("Kiesers in Durban kry R900", CLAIM, same_language=False)


def test_links_are_equal_without_their_tracking_and_a_home_page_is_none():
    same = ["https://www.a.org/x?v=1&utm_source=b", "http://A.org/x/?fbclid=c&v=1", "a.org/x?v=1"]
    assert [links_in(link) for link in same] == [{"a.org/x?v=1"}] * 3
    assert links_in("a.org/x?v=2") != links_in(same[0]) and not links_in("https://a.org/")


def test_a_translated_weekday_is_the_same_day_and_no_other():
    claim = "Pets must be handed in by Friday"
    assert not conflict("Troeteldiere moet teen Vrydag ingegee word", claim, same_language=False)
    assert conflict("Troeteldiere moet teen Maandag ingegee word", claim, same_language=False)
