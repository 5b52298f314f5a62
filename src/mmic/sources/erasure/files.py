"""Erasing a post from the content of one file, by its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

from bs4 import UnicodeDammit
from lxml.etree import XMLSyntaxError
from pyarrow import ArrowException
from python_calamine import CalamineError

from mmic.errors import MmicError
from mmic.sources.erasure import binary_tables, text_files
from mmic.sources.erasure.matching import PostMatcher, RowPredicate
from mmic.sources.formats import recognised, source_format
from mmic.sources.formats.chat import Chat

BYTE_ORDER_MARK = "\ufeff"
TEXT_TABLE_ERASERS: dict[str, Callable[[str, RowPredicate], str]] = {
    ".csv": text_files.erase_delimited_rows,
    ".tsv": text_files.erase_delimited_rows,
    ".txt": text_files.erase_delimited_rows,
    ".jsonl": text_files.erase_json_lines,
    ".ndjson": text_files.erase_json_lines,
    ".json": text_files.erase_json_records,
}
BINARY_TABLE_ERASERS: dict[str, Callable[[bytes, RowPredicate], bytes]] = {
    ".ods": binary_tables.erase_ods_rows,
    ".parquet": binary_tables.erase_parquet_rows,
}
LINE_ORIENTED_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson"}
TEXT_SUFFIXES = {*TEXT_TABLE_ERASERS, ".md", ".html", ".htm", ".xml", ".eml", ".log"}
XLSX_SUFFIXES = {".xlsx", ".xlsm"}
PACKAGE_SUFFIXES = {*XLSX_SUFFIXES, ".ods", ".docx", ".pptx", ".odt", ".odp"}
SEARCHED_SUFFIXES = {*TEXT_SUFFIXES, *BINARY_TABLE_ERASERS, *PACKAGE_SUFFIXES, ".xls"}
_PARSE_ERRORS = (BadZipFile, XMLSyntaxError, ArrowException, CalamineError, LookupError, ValueError)

# Given the cells of a row, returns the files that it names, each with the key of its content.
AttachmentResolver = Callable[[Sequence[str]], dict[PurePosixPath, str]]


@dataclass
class FileErasure:
    """The result of erasing from one file.

    Attributes:
        content: The new content. It equals the old one if the file does not hold the post.
        match_count: The number of rows, messages or passages that matched.
        has_remainder: Whether `content` still holds the post, where it cannot be edited.
        is_readable: False if the file is too damaged to be searched.
        erased_attachments: The files that the matching rows name.
        kept_attachments: The files that the other rows name.
    """

    content: bytes
    match_count: int = 0
    has_remainder: bool = False
    is_readable: bool = True
    erased_attachments: set[PurePosixPath] = field(default_factory=set)
    kept_attachments: set[PurePosixPath] = field(default_factory=set)


def erase_from_file(
    path: PurePosixPath, data: bytes, matcher: PostMatcher, resolve: AttachmentResolver
) -> FileErasure:
    """Erase what `matcher` matches from `data`, a file with one of `SEARCHED_SUFFIXES`."""
    suffix = path.suffix.lower()
    result = FileErasure(data)

    def should_erase(cells: Sequence[str]) -> bool:
        attachments = resolve(cells)
        is_match = matcher.matches_row(cells, set(attachments.values()))
        (result.erased_attachments if is_match else result.kept_attachments).update(attachments)
        result.match_count += is_match
        return is_match

    def is_quotation(text: str) -> bool:
        # Without a query, the same text in a file that lacks the post belongs to another post.
        return matcher.is_quoted_in(text) if result.match_count else matcher.contains_query(text)

    if suffix not in TEXT_SUFFIXES:
        try:
            if suffix == ".xls":
                result.has_remainder = binary_tables.has_xls_row(data, should_erase)
            elif suffix in XLSX_SUFFIXES:
                result.content = binary_tables.erase_xlsx_rows(data, should_erase, is_quotation)
            elif suffix in BINARY_TABLE_ERASERS:
                result.content = BINARY_TABLE_ERASERS[suffix](data, should_erase)
            if suffix in PACKAGE_SUFFIXES:
                texts = binary_tables.extract_package_texts(result.content)
                result.has_remainder = any(map(matcher.contains_query, texts))
        except _PARSE_ERRORS:
            return FileErasure(data, is_readable=False)
        return result

    encoding = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).original_encoding
    encoding = encoding or "utf-8"
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeDecodeError:
        return FileErasure(data, is_readable=False)
    prefix = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
    text = text.removeprefix(prefix)
    try:
        if chat := _recognize_chat(suffix, data):
            text = _erase_chat_messages(chat, text, matcher, resolve, result)
        else:
            text = TEXT_TABLE_ERASERS[suffix](text, should_erase)
    except (MmicError, KeyError, ValueError, RecursionError):  # a note, or a damaged table
        spans = set(matcher.find_spans(text))
        result = FileErasure(data, match_count=len(spans))
        result.kept_attachments.update(resolve(text.replace("\t", ",").split(",")))
        text = text_files.erase_spans(text, spans, whole_lines=suffix in LINE_ORIENTED_SUFFIXES)
    if result.match_count:
        result.content = (prefix + text).encode(encoding, "surrogateescape")
    return result


def _recognize_chat(suffix: str, data: bytes) -> Chat | None:
    if suffix not in (".txt", ".json"):
        return None
    with TemporaryDirectory() as temporary_directory:
        sample_path = Path(temporary_directory, f"sample{suffix}")
        sample_path.write_bytes(data[:100_000])
        reader = source_format(recognised(sample_path) or "table")
    return reader if isinstance(reader, Chat) else None


def _erase_chat_messages(
    chat: Chat, text: str, matcher: PostMatcher, resolve: AttachmentResolver, result: FileErasure
) -> str:
    def should_erase(post_id: str, message_text: str) -> bool:
        # A message's id is a digest of its content or position, so no other post shares it.
        return post_id in matcher.versions_by_id or matcher.contains_query(message_text)

    erased_messages = chat.erase_messages(text, should_erase)
    result.match_count = erased_messages.message_count
    result.erased_attachments.update(resolve(sorted(erased_messages.erased_attachments)))
    result.kept_attachments.update(resolve(sorted(erased_messages.kept_attachments)))
    return erased_messages.text
