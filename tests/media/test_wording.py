import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmic.media.text import differences, wording


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("DON'T drink the water!!! 🙏", "*Don’t* drink\nthe water."),
        ("It closes on Monday.Bring yourID", "It closes on Monday. Bring your ID"),
        ("See https://www.example.org/a?b=1.", "see example.org/a?b=1"),
        ("12 000 posts, load-shedding", "12000 posts - load shedding"),
    ],
)
def test_case_spacing_and_decoration_change_no_word(text, other):
    assert wording(text) == wording(other) and differences(text, other) == ""


@pytest.mark.parametrize(
    ("text", "other", "shown"),
    [
        ("We will now ask", "We will never ask", '"now" for "never"'),
        ("It is not safe", "It is safe", 'adds "not"'),
        ("It is safe", "It is not safe", 'omits "not"'),
        ("It costs R1.50", "It costs R150", '"R1.50" for "R150"'),
        ("It is -5 outside", "It is 5 outside", '"-5" for "5"'),
        ("Pay $50", "Pay £50", '"$50" for "£50"'),
        ("Go to grants-gov.za", "Go to grants.gov.za", '"grants-gov.za" for "grants.gov.za"'),
        ("At bit.ly/aB now", "At bit.ly/Ab now", '"bit.ly/aB" for "bit.ly/Ab"'),
        ("❌ Onions cure flu", "Onions cure flu", 'adds "❌"'),
        ("word " * 1000 + "not", "word " * 1000, "other words after the first 1,000"),
    ],
    ids=range(10),
)
def test_what_changes_a_claim_is_shown(text, other, shown):
    assert wording(text) != wording(other) and differences(text, other) == shown


@given(st.text(), st.text())
def test_texts_with_the_same_wording_differ_in_nothing_and_others_do(text, other):
    assert (wording(text) == wording(other)) == (differences(text, other) == "")
    assert differences(text, text) == ""
