"""Find the chat in a WhatsApp .txt or .zip export, and extract the archive."""

import atexit
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp

from mmic.errors import MmicError
from mmic.media.images import MAX_FILE_BYTES
from mmic.sources.formats.chat import check_export_size
from mmic.sources.formats.whatsapp_entries import is_chat_prefix

ARCHIVE_ERRORS = (zipfile.BadZipFile, RuntimeError, zlib.error, EOFError, ValueError)
MAX_EXTRACTED_BYTES = 4_000_000_000
PREFIX_BYTES = 2000


def contains_chat(path: Path) -> bool:
    """Return whether `path` is a chat's .txt file, or a .zip that contains one."""
    with suppress(OSError, *ARCHIVE_ERRORS):
        if path.suffix.lower() == ".txt":
            with path.open("rb") as file:
                return is_chat_prefix(file.read(PREFIX_BYTES))
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                return find_chat_member(archive) is not None
    return False


def find_chat_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """Return the first member of `archive` that is a chat's .txt file."""
    for member in archive.infolist():
        if member.filename.lower().endswith(".txt"):
            with archive.open(member) as file:
                if is_chat_prefix(file.read(PREFIX_BYTES)):
                    return member
    return None


def extract_chat(path: Path) -> Path:
    """Extract `path` to a directory that is deleted at exit, and return the chat's .txt file."""
    directory = Path(mkdtemp())
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    try:
        with zipfile.ZipFile(path) as archive:
            chat_member = find_chat_member(archive)
            if chat_member is None:
                raise MmicError(f"{path.name} is not a chat that WhatsApp exported.")
            check_export_size(chat_member.file_size, path)
            members = [item for item in archive.infolist() if item.file_size <= MAX_FILE_BYTES]
            if sum(member.file_size for member in members) > MAX_EXTRACTED_BYTES:
                raise MmicError(f"{path.name} holds over 4 GB.\nExport it without its media.")
            for member in members:
                name = PureWindowsPath(member.filename).name
                if name.strip(".") and not member.is_dir():
                    (directory / name).write_bytes(archive.read(member))
    except ARCHIVE_ERRORS:
        raise MmicError(f"{path.name} is damaged or locked.\nExport the chat again.") from None
    return directory / PureWindowsPath(chat_member.filename).name
