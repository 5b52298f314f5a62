import json

import pytest

from mmic.dataset.stored import desk_posts
from mmic.errors import MmicError
from mmic.project import Project
from mmic.settings import Layout
from mmic.sources.formats.chat import MEDIA_OMITTED
from mmic.sources.formats.telegram_selection import ChatSelectionError
from mmic.sources.reading import read_labelled, read_unlabelled


def build_chat(chat_id, name, chat_type, text, **fields):
    message = {"id": 1, "type": "message", "from": "Piet Nel", "text": text, **fields}
    return {"name": name, "type": chat_type, "id": chat_id, "messages": [message]}


LOGIN_CHATS = [
    build_chat(777000, "Telegram", "personal_chat", "Your code is 13579"),
    build_chat(5, "Codes", "verification_codes", "Your code is 13579"),
]
ACCOUNT = {
    "personal_information": {"username": "@owner_handle", "bio": "long " * 1000},
    "chats": {
        "list": [
            *LOGIN_CHATS,
            build_chat(11, "Piet Nel", "personal_chat", "Fares double, says @owner_handle"),
            build_chat(12, "Tips", "private_group", "The clinic has closed"),
            build_chat(13, "Tips", "private_group", "The bridge has collapsed"),
        ]
    },
    "left_chats": {"list": [build_chat(14, "Oak Street", "private_supergroup", "No water")]},
}


@pytest.fixture
def write_export(tmp_path):
    def write_json(export):
        path = tmp_path / "result.json"
        path.write_text(json.dumps(export), encoding="utf-8")
        return path

    return write_json


@pytest.mark.parametrize("chats", [(), ("Unknown",), ("Tips",)])
def test_an_account_is_refused_until_each_selector_matches_one_chat(write_export, chats):
    path = write_export(ACCOUNT)
    with pytest.raises(ChatSelectionError, match=r"(?s)--chat NAME_OR_ID.*11  Piet Nel") as error:
        read_labelled(path, "telegram", Layout(chats=chats))
    assert [chat.chat_id for chat in error.value.chats] == ["11", "12", "13", "14"]
    with pytest.raises(ChatSelectionError):
        read_unlabelled(path, [("table", Layout(chats=chats))])


def test_only_selected_chats_are_read(write_export):
    layout = Layout(chats=("oak street", "12", "12"))
    posts = read_unlabelled(write_export(ACCOUNT), [("table", layout)])
    assert list(posts["text"]) == ["The clinic has closed", "No water"]


def test_add_stores_no_chat_name(mmic, write_export):
    mmic("add", "telegram", write_export(ACCOUNT), "--chat", "Piet Nel", "--chat", "13")
    project = Project.find()
    expected = ["Fares double, says [redacted]", "The bridge has collapsed"]
    assert list(desk_posts(project)["text"]) == expected
    assert "Piet" not in project.params.read_text()
    assert "chats" not in project.params.read_text()


@pytest.mark.parametrize("chat", LOGIN_CHATS)
def test_login_codes_are_never_read(write_export, chat):
    with pytest.raises(MmicError, match="login codes"):
        read_labelled(write_export(chat), "telegram", Layout())
    with pytest.raises(MmicError, match="login codes"):
        read_labelled(write_export(ACCOUNT), "telegram", Layout(chats=(chat["name"],)))


def test_a_selector_is_refused_for_other_files(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("id,text\n1,No water\n")
    with pytest.raises(MmicError, match="--chat applies only"):
        read_labelled(path, "table", Layout(chats=("Tips",)))


def test_handles_and_titles_are_kept_and_members_are_redacted(write_export):
    entities = [
        {"type": "mention", "text": "@RoadsChief"},
        " told ",
        {"type": "mention_name", "text": "Anna", "user_id": 3},
        " and Piet Nel about Piet Nel Fans",
    ]
    path = write_export(build_chat(1, "Piet Nel Fans", "private_group", entities))
    (text,) = read_labelled(path, "telegram", Layout())["text"]
    assert text == "@RoadsChief told [redacted] and [redacted] about Piet Nel Fans"


@pytest.mark.parametrize("key", ["photo", "file"])
def test_a_caption_without_its_file_has_a_note(write_export, key):
    fields = {key: "(File exceeds maximum size.)"}
    path = write_export(build_chat(1, "Tips", "private_group", "Look at this", **fields))
    assert list(read_labelled(path, "telegram", Layout())["notes"]) == [MEDIA_OMITTED]
