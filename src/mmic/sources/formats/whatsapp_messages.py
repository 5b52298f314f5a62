"""Classify the entries of a WhatsApp chat as posts or notices, and give each post its id."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import regex

from mmic.sources.formats.chat import PostIdGenerator
from mmic.sources.formats.whatsapp_bodies import Body, parse_body, remove_marks
from mmic.sources.formats.whatsapp_entries import SENDER, Entry, split_entries
from mmic.sources.formats.whatsapp_legacy import parse_legacy_message
from mmic.sources.formats.whatsapp_notices import NOTICE_MARK, contains_name, is_notice

# Replaces an erased message if a later message has its key, and would otherwise take its id.
TOMBSTONE_FORMAT = "<erased {post_id}>"
TOMBSTONE = regex.compile(r"<erased (?P<post_id>m[0-9a-f]{16})>")
FIRST_NOTICE = regex.compile(rf"(?P<title>[^\n{NOTICE_MARK}]{{1,100}}?):\h{NOTICE_MARK}")
EMPTY_BODY = Body(text="", attachment="", is_media_omitted=False)


@dataclass(frozen=True)
class ParsedEntry:
    """An entry and its meaning.

    Attributes:
        member: The sender, unless it is the group or there is none.
        post_id: Empty if the entry is not a post.
        key: What `post_id` is derived from. Identical messages in one minute share it.
    """

    entry: Entry
    member: str = ""
    body: Body = EMPTY_BODY
    post_id: str = ""
    key: str = ""
    legacy_text: str = ""


@dataclass(frozen=True)
class ParsedChat:
    """All entries of a chat. `title` is the group's name if the export has it as a sender."""

    entries: Sequence[ParsedEntry]
    title: str


def parse_chat(text: str) -> ParsedChat:
    """Parse the content of a chat's .txt file. Timestamps are not validated."""
    entries = split_entries(text)
    title = _find_title(entries)
    senders = {_split_sender(entry, title)[0] for entry in entries} - {""}
    id_generator = PostIdGenerator()
    parsed_entries = [_parse_entry(entry, title, senders, id_generator) for entry in entries]
    return ParsedChat(parsed_entries, remove_marks(title))


def _find_title(entries: Sequence[Entry]) -> str:
    """Return the sender of an iPhone's first notice, if all of its entries are notices.

    In a chat between two people that sender is the other person, who also sends messages.
    """
    first_entry = next((entry for entry in entries if entry.header), None)
    if not (first_entry and first_entry.header and first_entry.header.is_bracketed):
        return ""
    match = FIRST_NOTICE.match(first_entry.content)
    if not match:
        return ""
    title = match["title"]
    for entry in entries:
        if entry.header and entry.content.startswith(f"{title}:"):
            body_source = entry.content.removeprefix(f"{title}:").lstrip(" ")
            body = parse_body(
                body_source, is_iphone=True, has_leading_mark=entry.header.has_leading_mark
            )
            is_caption = body.is_media_omitted and bool(body.text)
            if not body_source.startswith(NOTICE_MARK) or body.attachment or is_caption:
                return ""
    return title


def _split_sender(entry: Entry, title: str) -> tuple[str, str]:
    """Return the member who sent `entry` and the text after the name, or two empty strings."""
    match = SENDER.match(entry.content)
    if not entry.header or not match or (title and entry.content.startswith(f"{title}:")):
        return "", ""
    return remove_marks(match["sender"]), entry.content[match.end() :]


def _parse_entry(
    entry: Entry, title: str, senders: Collection[str], id_generator: PostIdGenerator
) -> ParsedEntry:
    tombstone = TOMBSTONE.fullmatch(entry.content)
    if tombstone:
        id_generator.reserve_id(tombstone["post_id"])
    sender, body_source = _split_sender(entry, title)
    if not entry.header or not sender:
        return ParsedEntry(entry)
    is_iphone = entry.header.is_bracketed
    body = parse_body(
        body_source, is_iphone=is_iphone, has_leading_mark=entry.header.has_leading_mark
    )
    has_media = bool(body.attachment) or body.is_media_omitted
    if is_iphone and not has_media and is_notice(body_source, senders):
        # The sender is a member if the notice is about them. Otherwise it can be the group.
        is_member = contains_name(remove_marks(body_source), sender)
        return ParsedEntry(entry, member=sender if is_member else "")
    if not (body.text or body.attachment) or body.attachment.lower().endswith(".vcf"):
        return ParsedEntry(entry, member=sender, body=body)
    key, legacy_text = _derive_key(entry.header.timestamp, entry.content, body)
    return ParsedEntry(entry, sender, body, id_generator.generate_id(key), key, legacy_text)


def _derive_key(timestamp: str, content: str, body: Body) -> tuple[str, str]:
    """Return a message's key, and the text that release 0.3.0 stored for the same words."""
    legacy = parse_legacy_message(content)
    if legacy is None:
        # The line break keeps this key apart from those of messages that 0.3.0 stored.
        return f"{timestamp}\n{body.text or body.attachment}", body.text
    # If 0.3.0 dropped a line, its text is another message and not another redaction.
    is_complete = all(token in legacy.text for token in body.text.split())
    return f"{timestamp} {legacy.key}", legacy.text if is_complete else body.text
