"""Telegram's result.json: the export of one chat, or of an account."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import regex

from mmic.errors import MmicError
from mmic.sources.formats import json_spans
from mmic.sources.formats.chat import (
    Chat,
    ChatExport,
    ChatMessage,
    ErasedMessages,
    ErasePredicate,
    PostIdGenerator,
    check_export_size,
)
from mmic.sources.formats.chat_senders import format_mention
from mmic.sources.formats.telegram_selection import (
    SERVICE_SENDER_IDS,
    JsonObject,
    is_service_chat,
    select_chats,
)
from mmic.sources.tables.delimited import read_text

SIGNATURE = regex.compile(
    r'"type"\s*:\s*"(?:\w+_(?:chat|group|supergroup|channel)|saved_messages|verification_codes)"'
    r'|"(?:date_unixtime|text_entities|personal_information|frequent_contacts)"\s*:'
    r'|"(?:chats|left_chats|contacts)"\s*:\s*\{\s*"(?:about|list)"'
    r'|"about"\s*:\s*"Here is the data you requested'
)
SIGNATURE_BYTES = 2000
ACCOUNT_SECTIONS = ("chats", "left_chats")
FILE_KEYS = ("photo", "file", "thumbnail", "contact_vcard")


class Telegram(Chat):
    platform = "Telegram"

    def recognises(self, path: Path) -> bool:
        with suppress(OSError), path.open("rb") as file:
            prefix = file.read(SIGNATURE_BYTES).decode(errors="ignore").replace("\0", "")
            return path.suffix.lower() == ".json" and bool(SIGNATURE.search(prefix))
        return False

    def read_export(self, path: Path, chats: Sequence[str]) -> ChatExport:
        check_export_size(path.stat().st_size, path)
        with _translate_structure_errors(path.name):
            root = json.loads(read_text(path))
            sections = [root[name] for name in ACCOUNT_SECTIONS if name in root]
            available = [chat for section in sections for chat in section["list"]]
            selected = select_chats(
                available if sections else [root],
                chats,
                is_account=bool(sections),
                file_name=path.name,
            )
            return _parse_chats(selected, root.get("personal_information", {}), path.parent)

    def erase_messages(self, text: str, should_erase: ErasePredicate) -> ErasedMessages:
        id_generator = PostIdGenerator()
        deletions = []
        erased_attachments: set[str] = set()
        kept_attachments: set[str] = set()
        with _translate_structure_errors("The file"):
            message_arrays = list(_find_message_arrays(text))
        for chat, items in message_arrays:
            erased_indexes = set()
            for index, item in enumerate(items):
                with _translate_structure_errors("The file"):
                    message = _parse_message(chat, item.value, id_generator)
                    message_text = _join_entities(item.value, _format_original_entity)
                    file_names = _get_file_names(item.value)
                if should_erase(message.post_id if message else "", message_text):
                    erased_indexes.add(index)
                    erased_attachments.update(file_names)
                else:
                    kept_attachments.update(file_names)
            deletions += json_spans.find_deletions(items, erased_indexes)
        return ErasedMessages(
            text=json_spans.apply_deletions(text, deletions),
            message_count=len(deletions),
            erased_attachments=frozenset(erased_attachments),
            kept_attachments=frozenset(kept_attachments),
        )


@contextmanager
def _translate_structure_errors(file_name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise MmicError(
            f"{file_name} is not a whole export from Telegram.\nExport the chat again, as JSON."
        ) from None


def _find_message_arrays(text: str) -> Iterator[tuple[JsonObject, list[json_spans.JsonSpan]]]:
    """Yield each chat in `text` with the spans of its messages."""
    root = json_spans.decode_span(text)
    members = json_spans.find_members(text, root)
    sections = [members[name] for name in ACCOUNT_SECTIONS if name in members]
    chats = [] if sections else [root]
    for section in sections:
        chats += json_spans.iterate_items(text, json_spans.find_members(text, section)["list"])
    for chat in chats:
        messages = json_spans.find_members(text, chat)["messages"]
        yield chat.value, list(json_spans.iterate_items(text, messages))


def _parse_chats(chats: Sequence[JsonObject], owner: JsonObject, directory: Path) -> ChatExport:
    id_generator = PostIdGenerator()
    messages = []
    senders = {str(owner.get("username") or "").removeprefix("@")}
    titles = set()
    skipped_count = 0
    for chat in chats:
        if str(chat.get("type")).endswith(("group", "channel")):
            titles.add(str(chat.get("name") or ""))
        for record in chat["messages"]:
            sender = str(record.get("from") or "")
            if str(record.get("from_id")).startswith("channel"):
                titles.add(sender)
            else:
                senders.add(sender)
            message = _parse_message(chat, record, id_generator)
            if message:
                messages.append(message)
            else:
                skipped_count += 1
    return ChatExport(messages, frozenset(senders), frozenset(titles), skipped_count, directory)


def _parse_message(
    chat: JsonObject, record: JsonObject, id_generator: PostIdGenerator
) -> ChatMessage | None:
    """Return None for a record that is not a post."""
    origins = {str(record.get("from_id")), str(record.get("forwarded_from_id"))}
    if record.get("type") == "service" or is_service_chat(chat) or origins & SERVICE_SENDER_IDS:
        return None
    text = _join_entities(record, _format_entity)
    file_name = record.get("photo") or record.get("file") or ""
    if record.get("media_type") == "sticker":
        file_name = ""
    is_media_omitted = _is_placeholder(file_name)
    attachment = "" if is_media_omitted else file_name
    if not (text.strip() or attachment):
        return None
    return ChatMessage(
        post_id=id_generator.generate_id(f"{chat.get('id')} {record['id']}"),
        date=str(record.get("date_unixtime") or record.get("date", "")),
        text=text,
        legacy_text=_join_entities(record, _format_legacy_entity),
        attachment=attachment,
        is_media_omitted=is_media_omitted,
    )


def _is_placeholder(file_name: str) -> bool:
    """Telegram writes the reason in parentheses for a file that it did not export."""
    return file_name.startswith("(")


def _get_file_names(record: JsonObject) -> set[str]:
    return {
        record[key] for key in FILE_KEYS if record.get(key) and not _is_placeholder(record[key])
    }


def _join_entities(record: JsonObject, format_entity: Callable[[JsonObject], str]) -> str:
    """Return the text of `record`, which is a string or a list of strings and entities."""
    content: Any = record.get("text") or ""
    parts = content if isinstance(content, list) else [content]
    text = "".join(part if isinstance(part, str) else format_entity(part) for part in parts)
    return text.encode(errors="ignore").decode()  # A truncated emoji is a lone surrogate.


def _format_original_entity(entity: JsonObject) -> str:
    text = str(entity["text"] or "")
    if "href" in entity:
        return f"{text} ({entity['href']})"
    return text


def _format_entity(entity: JsonObject) -> str:
    """Write a mention of a user who has no public handle in the form that is redacted."""
    if entity.get("type") == "mention_name":
        return format_mention(entity["text"])
    return _format_original_entity(entity)


def _format_legacy_entity(entity: JsonObject) -> str:
    if entity.get("type") in ("mention", "mention_name"):
        return ""
    return _format_original_entity(entity)
