import json
import random
import zipfile

import pandas as pd
import pytest

from mmic.dataset.stored import desk_posts
from mmic.errors import MmicError
from mmic.project import Project
from mmic.services.inbox import empty_inbox
from mmic.settings import Layout
from mmic.sources.reading import read_labelled
from tests.making import encoded, notice

ANDROID = """\
04/03/2024, 09:05 - Thandi Zulu changed the subject to "News: local"
04/03/2024, 09:06 - +27 82 555 0101: Water is off
until Friday: so they say
04/03/2024, 09:07 - Thandi Zulu: IMG-20240304-WA0001.png (file attached)
Look, @27825550101
04/03/2024, 09:08 - Thandi Zulu: <Media omitted>
04/03/2024, 09:09 - +27 82 555 0101: Ask Thandi Zulu, or call 082 555 0101
"""
TELEGRAM = {
    "type": "private_group",
    "id": 1,
    "messages": [
        {"id": 1, "type": "service", "text": ""},
        {"id": 2, "type": "message", "date": "2024-03-04T09:06:00", "from": "Bo", "text": "Plain"},
        {"id": 3, "type": "message", "text": ["Be ", {"type": "bold", "text": "warned"}]},
    ],
}


def read(path, text):
    path.write_text(text, encoding="utf-8")
    return read_labelled(path, "table", Layout())


@pytest.mark.parametrize(
    "stamp",
    [
        "04/03/2024, 21:06 -",
        "3/4/24, 9:06\u202fPM -",
        "2024/03/04, 9:06 nm. -",
        "04.03.24, 21:06 -",
        "4/3/2024 9:06\u00a0p.\u00a0m. -",
        "04-03-2024 21.06 -",
        "04/03/2024 à 21:06 -",
        "٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٦ م -",
        "\u200e[2024/03/04, 21:06:00]",
        "[3/4/24, 9:06:00\u202fPM]",
        "[2024/3/4 下午9:06:00]",
    ],
)
def test_any_locales_dates_are_read(stamp, tmp_path):
    posts = read(tmp_path / "chat.txt", f"{stamp} Someone: Water is off")
    assert list(posts["text"]) == ["Water is off"]
    assert posts["date"][0] == pd.Timestamp("2024-03-04 21:06+02:00")


def test_a_chat_in_the_inbox_keeps_no_sender_and_comes_again_with_only_what_is_new(mmic):
    project = Project.find()
    project.inbox.mkdir(parents=True, exist_ok=True)

    def export(text):
        with zipfile.ZipFile(project.inbox / "WhatsApp Chat with Thandi Zulu.zip", "w") as archive:
            archive.writestr("WhatsApp Chat with Thandi Zulu.txt", text)
            archive.writestr("../IMG-20240304-WA0001.png", encoded(notice("Water is off")))
        return "\n".join(empty_inbox(Project.find(), settle=0).lines)

    summary, posts = export(ANDROID), desk_posts(Project.find())
    assert "3 new posts" in summary and "2 system lines" in summary
    assert list(posts["text"]) == [
        "Water is off\nuntil Friday: so they say",
        "Look, [redacted]",
        "Ask [redacted], or call [redacted]",
    ]
    assert list(posts["images"].map(len)) == [0, 1, 0]
    assert "Thandi" not in summary + posts.to_csv() + project.params.read_text()
    assert "1 new posts and 0 updated" in export(ANDROID + "15/03/2024, 10:00 - Bo: More\n")


def test_telegrams_text_is_a_string_or_pieces(tmp_path):
    posts = read(tmp_path / "result.json", json.dumps(TELEGRAM))
    assert list(posts["text"]) == ["Plain", "Be warned"]


def test_android_and_iphone_give_the_same_messages(real_data):
    android, iphone = (
        read_labelled(real_data / f"chats/{name}-24h.txt", "table", Layout())
        for name in ("android", "ios")
    )
    assert list(android["text"]) == list(iphone["text"]) and len(android) > 35
    assert not android["text"].str.contains("Alice|Bob|Carol|Dave|omitted").any()


@pytest.mark.parametrize("name", ["chat.txt", "result.json", "chat.zip"])
def test_a_damaged_export_ends_in_posts_or_a_clear_refusal(name, tmp_path):
    path, dice, outcomes = tmp_path / name, random.Random(0), set()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_chat.txt", ANDROID)
    whole = {".txt": ANDROID.encode(), ".json": json.dumps(TELEGRAM).encode()}.get(
        path.suffix, path.read_bytes()
    )
    pieces = [
        b"",
        b"\n",
        b"9",
        b"99",
        b": ",
        b"null",
        b"[",
        b'"',
        b"\0",
        b"\xff",
        "\u200e".encode(),
    ]
    for number in range(200):
        data = bytearray(whole)
        for _ in range(dice.randint(1, 3)):
            start = dice.randrange(len(data))
            data[start : start + dice.choice([0, 1, 1, 8])] = dice.choice(pieces)
        (path := path.with_stem(str(number))).write_bytes(data)
        try:
            outcomes.add(len(read_labelled(path, "whatsapp", Layout())) > 0)
        except MmicError as refusal:
            outcomes.add("refused")
            assert "555" not in str(refusal)
    assert outcomes == {True, "refused"}
