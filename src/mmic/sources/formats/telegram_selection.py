"""Select the chats of a Telegram export that may be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mmic.errors import MmicError

JsonObject = dict[str, Any]

# "Telegram" and "Verification Codes", the accounts that send login codes.
SERVICE_ACCOUNT_IDS = frozenset({"777000", "489000"})
SERVICE_SENDER_IDS = frozenset(f"user{account_id}" for account_id in SERVICE_ACCOUNT_IDS)


@dataclass(frozen=True)
class ChatSummary:
    """One chat of an export. `name` can be the name of a private person."""

    chat_id: str
    name: str
    chat_type: str
    message_count: int


class ChatSelectionError(MmicError):
    """`--chat` is missing, or does not identify one chat. The message names each of `chats`."""

    def __init__(self, cause: str, chats: Sequence[ChatSummary]) -> None:
        super().__init__(cause, chats)
        self.cause = cause
        self.chats = tuple(chats)

    def __str__(self) -> str:
        lines = [self.cause, "Name each chat to read with --chat NAME_OR_ID, or export one chat:"]
        for chat in self.chats:
            details = f"{chat.chat_type}, {chat.message_count:,} messages"
            lines.append(f"  {chat.chat_id}  {chat.name} ({details})")
        return "\n".join(lines)


def is_service_chat(chat: JsonObject) -> bool:
    """Return whether `chat` is one in which Telegram sends login codes."""
    return chat.get("type") == "verification_codes" or str(chat.get("id")) in SERVICE_ACCOUNT_IDS


def select_chats(
    chats: Sequence[JsonObject], selectors: Sequence[str], *, is_account: bool, file_name: str
) -> list[JsonObject]:
    """Return the `chats` that `selectors` name. An export of one chat needs no selector.

    Raises:
        ChatSelectionError: An account's export has no selector, or a selector does not match
            exactly one chat.
        MmicError: A selected chat holds login codes.
    """
    summaries = [_summarize_chat(chat) for chat in chats if not is_service_chat(chat)]
    if is_account and not selectors:
        cause = f"{file_name} is the export of a whole Telegram account, private chats included."
        raise ChatSelectionError(cause, summaries)
    indexes = set() if selectors else set(range(len(chats)))
    for selector in selectors:
        matches = _find_chat_indexes(chats, selector)
        if len(matches) != 1:
            cause = f'--chat "{selector}" matches {len(matches)} chats in {file_name}.'
            raise ChatSelectionError(cause, summaries)
        indexes.update(matches)
    selected = [chats[index] for index in sorted(indexes)]
    if any(map(is_service_chat, selected)):
        raise MmicError(
            f"{file_name}: Telegram's service chat holds login codes, and is never read.\n"
            "Choose another chat."
        )
    return selected


def _summarize_chat(chat: JsonObject) -> ChatSummary:
    chat_type = str(chat.get("type", ""))
    return ChatSummary(
        chat_id=str(chat.get("id", "")),
        name=str(chat.get("name") or chat_type.replace("_", " ")),
        chat_type=chat_type,
        message_count=len(chat.get("messages", [])),
    )


def _find_chat_indexes(chats: Sequence[JsonObject], selector: str) -> list[int]:
    """Match `selector` against the ids and, if none is equal, against the names in any case."""
    summaries = list(enumerate(map(_summarize_chat, chats)))
    key = selector.strip().casefold()
    id_matches = [index for index, chat in summaries if chat.chat_id == key]
    return id_matches or [index for index, chat in summaries if chat.name.strip().casefold() == key]
