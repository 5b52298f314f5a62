import subprocess
import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmic.media.messages import statements
from mmic.media.screenshots import screenshot_message
from mmic.media.text import clean_text
from mmic.sources.tables.writing import write_csv


def test_cleaning_is_the_papers():
    text = "  DON'T drink\nthe water!!! https://example.org/a?b=1 #Warning… "
    assert clean_text(text) == "dont drink the water warning"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_letters_keep_their_marks(form):
    assert clean_text(unicodedata.normalize(form, "Šala, sê Ṱhoho ḓ ṅ!")) == "šala sê ṱhoho ḓ ṅ"


@given(st.text())
def test_clean_text_is_one_line_of_words(text):
    cleaned = clean_text(text)
    assert cleaned == " ".join(cleaned.split())
    assert not any(unicodedata.category(letter).startswith(("P", "Cc")) for letter in cleaned)


def test_every_letter_of_ten_languages_survives(real_data):
    for text in pd.read_csv(real_data / "languages.csv")["text"]:
        letters = [
            c for c in unicodedata.normalize("NFC", text).lower() if c.isalpha() and c != "ʼ"
        ]
        assert [c for c in clean_text(text) if c.isalpha()] == letters


@pytest.mark.parametrize("bar", ["09:41\n\nLTE 80%", "0941\n\n4G 80%"])
@pytest.mark.parametrize("label", ["Forwarded many times", "online", "last seen today at 08:15"])
def test_an_apps_furniture_is_not_part_of_the_message(bar, label):
    message = "Prices rise 10% at 14:30 today, and\nshared taxis\nstop."
    screen = f"{bar}\n\nAunt May\n{label}\n\n{message}\n\n9:40 pm\n\nLike Reply Share"
    assert screenshot_message(screen) == message


@pytest.mark.parametrize(
    "message",
    [
        "No school Monday",
        "NO 5G",
        "100%",
        "Vodacom",
        "12/03/2024",
        "The vaccine fails in\n95%",
        "Polls now close at\n19:00",
        "The strike starts\ntoday",
        "Please do not\nshare",
        "Missing child\nlast seen yesterday",
    ],
)
def test_a_short_line_is_kept(message):
    screen = f"09:41\n\n80%\n\nAunt May\nForwarded\n{message}\n\n09:40\n\nTell all the parents"
    assert screenshot_message(screen) == f"{message}\nTell all the parents"


@pytest.mark.parametrize("poster", ["100%\n\nFREE\n\nFUEL", "07:00\n\nMarch\n\nToday"])
def test_a_posters_lines_are_all_kept(poster):
    assert screenshot_message(poster).split() == poster.split()


def test_text_in_a_spreadsheet_stays_text(tmp_path):
    table = pd.DataFrame({"text": ["=1+1", " @x", "-ê", "a=b"], "number": [-1, 0, 1, 2]})
    write_csv(table, tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written["text"]) == ["'=1+1", "' @x", "'-ê", "a=b"]
    assert written["number"][0] == -1


@pytest.mark.parametrize(
    "note", ["Is dit waar?", "Ingabe lokhu kuyiqiniso?", "Na se ke nnete?", "Xana leswi i ntiyiso?"]
)
def test_a_note_in_any_language_is_no_message(note):
    assert statements(note, "Taxi fares double in June") == ["Taxi fares double in June"]


def test_a_project_adds_words_of_its_own(mmic):
    Path("words.yaml").write_text("swa: {notes: ni kweli hii, labels: [Imesambazwa]}")
    script = (
        "from mmic.media import messages, screenshots;"
        "print(messages.substance('hii ni kweli'),"
        "screenshots.screenshot_message('Imesambazwa\\nMaji'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 Maji\n"
