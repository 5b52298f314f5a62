"""WhatsApp's export of a chat, from Android or an iPhone: a .txt file, or a .zip with media."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from mmic.errors import MmicError
from mmic.sources.formats.chat import (
    Chat,
    ChatExport,
    ChatMessage,
    ErasedMessages,
    ErasePredicate,
    check_export_size,
)
from mmic.sources.formats.whatsapp_archive import contains_chat, extract_chat
from mmic.sources.formats.whatsapp_bodies import remove_marks
from mmic.sources.formats.whatsapp_dates import parse_dates
from mmic.sources.formats.whatsapp_entries import find_unparsed_header
from mmic.sources.formats.whatsapp_messages import TOMBSTONE_FORMAT, ParsedEntry, parse_chat
from mmic.sources.formats.whatsapp_order import find_embedded_header
from mmic.sources.tables.delimited import read_text

BYTE_ORDER_MARK = "\ufeff"


class WhatsApp(Chat):
    platform = "WhatsApp"

    def recognises(self, path: Path) -> bool:
        return contains_chat(path)

    def read_export(self, path: Path, chats: Sequence[str]) -> ChatExport:
        return _read_export(path.resolve(), path.stat().st_ctime_ns)

    def erase_messages(self, text: str, should_erase: ErasePredicate) -> ErasedMessages:
        entries = parse_chat(text.removeprefix(BYTE_ORDER_MARK)).entries
        is_erased = [should_erase(parsed.post_id, _get_full_text(parsed)) for parsed in entries]
        last_kept_indexes = {
            parsed.key: index for index, parsed in enumerate(entries) if not is_erased[index]
        }
        segments = [BYTE_ORDER_MARK] if text.startswith(BYTE_ORDER_MARK) else []
        erased_attachments = set()
        kept_attachments = set()
        for index, parsed in enumerate(entries):
            if not is_erased[index]:
                segments.append(parsed.entry.source)
                kept_attachments.add(parsed.body.attachment)
                continue
            erased_attachments.add(parsed.body.attachment)
            if parsed.post_id and last_kept_indexes.get(parsed.key, -1) > index:
                segments.append(_format_tombstone(parsed))
        return ErasedMessages(
            text="".join(segments),
            message_count=sum(is_erased),
            erased_attachments=frozenset(erased_attachments - {""}),
            kept_attachments=frozenset(kept_attachments - {""}),
        )


def _get_full_text(parsed: ParsedEntry) -> str:
    if parsed.post_id:
        return parsed.body.text
    return remove_marks(parsed.entry.content)


def _format_tombstone(parsed: ParsedEntry) -> str:
    source = parsed.entry.source
    line_ending = source[len(source.rstrip("\r\n")) :]
    tombstone = TOMBSTONE_FORMAT.format(post_id=parsed.post_id)
    return parsed.entry.header_source + tombstone + line_ending


@lru_cache(maxsize=4)
def _read_export(path: Path, change_time_ns: int) -> ChatExport:
    """Parse the export at `path`. `change_time_ns` is only a part of the cache key."""
    chat_path = extract_chat(path) if path.suffix.lower() == ".zip" else path
    check_export_size(chat_path.stat().st_size, path)
    chat = parse_chat(read_text(chat_path))
    senders = frozenset(parsed.member for parsed in chat.entries if parsed.member)
    headers = {}
    for parsed in chat.entries:
        line_number = find_unparsed_header(parsed.entry, senders)
        if line_number is not None:
            raise MmicError(
                f"{path.name}, line {line_number}: the line has a time and a sender, but not the "
                "timestamp format of the other messages.\nCorrect or delete its timestamp, or "
                "export the chat again."
            )
        if parsed.entry.header:
            headers[parsed.entry.line_number] = parsed.entry.header
    dates = parse_dates(headers, path.name)
    line_number = find_embedded_header(chat.entries, dates)
    if line_number is not None:
        raise MmicError(
            f"{path.name}, line {line_number}: the line is dated after the messages that follow, "
            'and may be part of the message above.\nIf it is, start each such line with "- ". '
            "If not, correct its date."
        )
    messages = []
    skipped_count = 0
    for parsed in chat.entries:
        if parsed.post_id:
            message = ChatMessage(
                post_id=parsed.post_id,
                date=dates[parsed.entry.line_number].isoformat(),
                text=parsed.body.text,
                legacy_text=parsed.legacy_text,
                attachment=parsed.body.attachment,
                is_media_omitted=parsed.body.is_media_omitted,
            )
            messages.append(message)
        elif parsed.entry.content.strip():
            skipped_count += 1
    return ChatExport(messages, senders, frozenset({chat.title}), skipped_count, chat_path.parent)
