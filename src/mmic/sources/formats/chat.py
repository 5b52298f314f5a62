"""The base class of chat exports. A message's sender is never part of its post."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import regex

from mmic.errors import MmicError
from mmic.files import digest
from mmic.settings import Layout
from mmic.sources.formats.chat_senders import SenderRedactor
from mmic.sources.formats.table import COLUMNS, Format
from mmic.sources.stored_texts import LEGACY_TEXT_DIGEST, digest_legacy_text
from mmic.sources.tables.reading import Table, Wanted, table_of

MAX_BYTES = 100_000_000  # of the messages, without their attachments
MEDIA_OMITTED = "an attachment was left out of the export"
INTERNAL_COLUMNS = ["notes", LEGACY_TEXT_DIGEST]

ErasePredicate = Callable[[str, str], bool]


@dataclass(frozen=True)
class ChatMessage:
    """A message that becomes a post. `legacy_text` is what release 0.3.0 parsed as its text."""

    post_id: str
    date: str
    text: str
    legacy_text: str
    attachment: str
    is_media_omitted: bool


@dataclass(frozen=True)
class ChatExport:
    """The unredacted content of an export. `titles` are the names of its groups and channels."""

    messages: Sequence[ChatMessage]
    senders: frozenset[str]
    titles: frozenset[str]
    skipped_count: int
    attachment_directory: Path


@dataclass(frozen=True)
class ErasedMessages:
    """The result of `Chat.erase_messages`.

    Attributes:
        text: The export's content without the erased messages.
        message_count: The number of erased messages.
        erased_attachments: The file names in the erased messages, as the export writes them.
        kept_attachments: The file names in the other messages. A name can be in both sets.
    """

    text: str
    message_count: int
    erased_attachments: frozenset[str]
    kept_attachments: frozenset[str]


class PostIdGenerator:
    """Derives a post id from a message's key and the number of earlier messages with that key."""

    def __init__(self) -> None:
        self._key_counts: Counter[str] = Counter()
        self._reserved_ids: set[str] = set()

    def reserve_id(self, post_id: str) -> None:
        """Never generate `post_id`, which belongs to an erased message."""
        self._reserved_ids.add(post_id)

    def generate_id(self, key: str) -> str:
        """Return the next id for `key`, which is equal in every export that has the message."""
        while True:
            self._key_counts[key] += 1
            post_id = "m" + digest(f"{self._key_counts[key]} {key}")[:16]
            if post_id not in self._reserved_ids:
                return post_id


class Chat(Format):
    local = True
    takes_exports = False
    platform: str

    def recognises(self, path: Path) -> bool:
        raise NotImplementedError

    def read_export(self, path: Path, chats: Sequence[str]) -> ChatExport:
        """Parse the export at `path`. `chats` holds the names or ids of the chats to read."""
        raise NotImplementedError

    def erase_messages(self, text: str, should_erase: ErasePredicate) -> ErasedMessages:
        """Remove messages from an export. The other messages keep their characters and post ids.

        Args:
            text: The decoded content of the .txt or result.json file, with its line endings.
            should_erase: Called for each message of each chat with its post id, or "" if it is
                not a post, and its unredacted text.

        Raises:
            MmicError: `text` is JSON that does not have the structure of an export.
        """
        raise NotImplementedError

    def tables(self, path: Path, wanted: Wanted, chats: Sequence[str] = ()) -> list[Table]:
        if not self.recognises(path):
            raise MmicError(f"{path.name} is not a chat that {self.platform} exported.")
        export = self.read_export(path, chats)
        if not export.messages:
            raise MmicError(
                f"{path.name} holds no messages, only {export.skipped_count:,} other lines."
            )
        redactor = SenderRedactor(export.senders, export.titles)
        rows = [["id", "text", "image", "date", "platform", "label", *INTERNAL_COLUMNS]]
        for message in export.messages:
            text = redactor.redact_text(normalize_text(message.text).strip())
            legacy_text = redactor.delete_senders(normalize_text(message.legacy_text))
            notes = MEDIA_OMITTED if message.is_media_omitted else ""
            cells = [message.post_id, text, message.attachment, message.date, self.platform, ""]
            rows.append([*cells, notes, digest_legacy_text(legacy_text)])
        columns = COLUMNS | {name: [name] for name in INTERNAL_COLUMNS}
        return [table_of(export.attachment_directory / "the chat", list(rows), columns)]

    def posts(self, table: Table) -> pd.DataFrame:
        return super().posts(table).assign(notes=table["notes"])

    def rulings(self, table: Table, layout: Layout) -> dict[str, pd.Series]:
        return super().rulings(table, Layout(time_zone=layout.time_zone))

    def remarks(self, path: Path, chats: Sequence[str] = ()) -> list[str]:
        count = self.read_export(path, chats).skipped_count
        if not count:
            return []
        return [f"{count:,} system lines and messages left out of the export were skipped."]


def normalize_text(text: str) -> str:
    """Undo what editors change: the Unicode form, trailing spaces and no-break spaces."""
    composed = unicodedata.normalize("NFC", text)
    return regex.sub(r"\h+(?=\n)|\0", "", composed).replace("\xa0", " ")


def check_export_size(byte_count: int, path: Path) -> None:
    """Raise `MmicError` if `byte_count`, the size of the messages in `path`, is over the limit."""
    if byte_count > MAX_BYTES:
        raise MmicError(
            f"{path.name} has over {MAX_BYTES // 10**6} MB of messages.\nExport a shorter period."
        )
