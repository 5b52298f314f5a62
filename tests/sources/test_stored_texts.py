import pandas as pd
import pytest

from mmic.settings import Layout
from mmic.sources.reading import read_labelled
from mmic.sources.stored_texts import keep_stored_texts

CHAT = """\
20/05/2026, 08:00 - NSFAS: NSFAS has closed applications
20/05/2026, 08:01 - Piet Nel: Ask Piet Nel or Anna Botha
20/05/2026, 08:01 - Piet Nel: Ask Piet Nel or Anna Botha
20/05/2026, 08:02 - Piet Nel: <Media omitted>
The bridge has collapsed
20/05/2026, 08:03 - Piet Nel: grants.example.org (official site)
"""
# The ids and texts that release 0.3.0 reads from CHAT.
LEGACY_TEXTS = {
    "m5a9e42d21a4001ef": "has closed applications",
    "m7cbf489da29dcb6e": "Ask  or Anna Botha",
    "mbd3c48cfc4fd8ea7": "Ask  or Anna Botha",
    "mf9b9ecb3c5733a1a": "The bridge has collapsed",
    "m525ec3b004408faa": "",
}


def read_with_stored_texts(path, content, stored_texts):
    path.write_text(content, encoding="utf-8")
    stored = pd.DataFrame({"id": list(stored_texts), "text": list(stored_texts.values())})
    rows = keep_stored_texts(read_labelled(path, "table", Layout()), stored)
    return dict(zip(rows["id"], rows["text"], strict=True))


def test_a_chat_stored_by_the_previous_release_keeps_its_ids_and_texts(tmp_path):
    texts = read_with_stored_texts(tmp_path / "chat.txt", CHAT, LEGACY_TEXTS)
    restored_id = list(LEGACY_TEXTS)[-1]
    assert texts == LEGACY_TEXTS | {restored_id: "grants.example.org (official site)"}


def test_a_new_sender_changes_no_stored_text(tmp_path):
    stored_texts = read_with_stored_texts(tmp_path / "first.txt", CHAT, {})
    longer_chat = CHAT + "20/05/2026, 09:00 - Anna Botha: Anna Botha is here\n"
    texts = read_with_stored_texts(tmp_path / "second.txt", longer_chat, stored_texts)
    assert list(texts.values()) == [*stored_texts.values(), "[redacted] is here"]


@pytest.mark.parametrize(
    ("name", "text", "stored_text", "expected"),
    [
        ("Eskom", "Eskom is bankrupt", "is bankrupt", "is bankrupt"),
        ("Eskom", "Eskom is not bankrupt", "is bankrupt", "Eskom is not bankrupt"),
        ("Ann", "Ann saw it", "saw it", "saw it"),
        ("Ann", "Ann saw it", "never saw it", "[redacted] saw it"),
    ],
)
def test_only_an_edit_replaces_a_stored_complaint(tmp_path, name, text, stored_text, expected):
    content = f"id,name,email,text\nA1,{name},,{text}\n"
    texts = read_with_stored_texts(tmp_path / "posts.csv", content, {"A1": stored_text})
    assert texts == {"A1": expected}
