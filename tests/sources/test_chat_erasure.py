import json
from itertools import combinations

import pytest

from mmic.errors import MmicError
from mmic.sources.formats.telegram import Telegram
from mmic.sources.formats.whatsapp import WhatsApp

ENTRIES = [
    "20/05/2026, 08:00 - Piet: a.jpg (file attached)\nNo water  \n\nuntil Friday\n",
    "20/05/2026, 08:01 - Piet added Anna\n",
    "20/05/2026, 3:02 zorblat - Anna: Cafe\u0301\xa0closed\n",
    "20/05/2026, 08:03 - Anna: b.jpg (file attached)\n",
]


def list_messages(reader, text):
    messages = []
    result = reader.erase_messages(text, lambda *message: bool(messages.append(message)))
    assert result.text == text
    return messages


def erase_indexes(reader, text, indexes):
    counter = iter(range(100))
    return reader.erase_messages(text, lambda post_id, message: next(counter) in indexes)


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("index", range(len(ENTRIES)))
def test_whatsapp_erasure_changes_no_other_character(line_ending, index):
    entries = [entry.replace("\n", line_ending) for entry in ENTRIES]
    text = "\ufeff" + "".join(entries)
    messages = list_messages(WhatsApp(), text)
    result = erase_indexes(WhatsApp(), text, {index})
    del entries[index]
    del messages[index]
    assert result.text == "\ufeff" + "".join(entries)
    assert result.message_count == 1
    assert list_messages(WhatsApp(), result.text) == messages


def test_whatsapp_erasure_uses_the_readers_ids_and_lists_attachments(tmp_path):
    text = "".join(ENTRIES).replace(" zorblat", "")
    path = tmp_path / "chat.txt"
    path.write_text(text, encoding="utf-8")
    (table,) = WhatsApp().tables(path, {})
    post_ids = list(table["id"])
    assert [post_id for post_id, _ in list_messages(WhatsApp(), text) if post_id] == post_ids
    result = WhatsApp().erase_messages(text, lambda post_id, message: post_id == post_ids[0])
    assert result.erased_attachments == {"a.jpg"}
    assert result.kept_attachments == {"b.jpg"}


def test_a_message_with_the_same_time_and_caption_keeps_its_id():
    text = ENTRIES[0] + ENTRIES[0].replace("a.jpg", "b.jpg")
    surviving_message = list_messages(WhatsApp(), text)[1]
    result = erase_indexes(WhatsApp(), text, {0})
    assert "a.jpg" not in result.text
    assert [item for item in list_messages(WhatsApp(), result.text) if item[0]] == [
        surviving_message
    ]


def build_account(indexes):
    messages = [
        {"id": index, "text": f'é "messages": [{index}]', "photo": f"photos/{index}.jpg"}
        for index in indexes
    ]
    login_chat = {"id": 777000, "messages": [{"id": 9, "text": "Code"}]}
    return {"chats": {"list": [{"id": 1, "messages": messages}, login_chat]}}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("indexes", [*combinations(range(3), 1), *combinations(range(3), 2)])
def test_telegram_erasure_keeps_the_formatting_and_ids(indent, indexes):
    kept_indexes = sorted(set(range(3)) - set(indexes))
    text = json.dumps(build_account(range(3)), indent=indent)
    messages = list_messages(Telegram(), text)
    assert messages[-1] == ("", "Code")
    result = erase_indexes(Telegram(), text, indexes)
    assert result.text == json.dumps(build_account(kept_indexes), indent=indent)
    assert result.message_count == len(indexes)
    assert result.erased_attachments == {f"photos/{index}.jpg" for index in indexes}
    assert result.kept_attachments == {f"photos/{index}.jpg" for index in kept_indexes}
    assert list_messages(Telegram(), result.text)[:-1] == [messages[i] for i in kept_indexes]


def test_erasing_every_telegram_message_leaves_valid_json():
    result = erase_indexes(Telegram(), json.dumps(build_account(range(3))), range(3))
    assert json.loads(result.text) == build_account([])


def test_truncated_json_is_refused():
    with pytest.raises(MmicError, match="not a whole export"):
        erase_indexes(Telegram(), json.dumps(build_account(range(3)))[:-9], {0})
