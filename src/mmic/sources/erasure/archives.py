"""Reading and rewriting the members of zip, tar, gzip, bzip2 and xz archives, in memory."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from copy import copy
from pathlib import PurePosixPath
from types import ModuleType

TAR_CODECS: dict[str, ModuleType] = {".tgz": gzip, ".tbz2": bz2, ".txz": lzma}
CODECS: dict[str, ModuleType] = {".gz": gzip, ".bz2": bz2, ".xz": lzma, **TAR_CODECS}
ARCHIVE_SUFFIXES = {".zip", ".tar", ".7z", ".rar", ".zst", *CODECS}
MAX_UNPACKED_BYTES = 4_000_000_000
_READ_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    EOFError,
    OSError,
)

# By member name: its new content, or None to remove it.
MemberEdits = Mapping[str, bytes | None]


class UnreadableArchiveError(Exception):
    """The archive is damaged, encrypted, too large, or of a kind that cannot be rewritten."""


def iterate_members(path: PurePosixPath, data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file in the archive `data`, which is named `path`."""
    try:
        match path.suffix.lower():
            case ".zip":
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
                    _check_members([(entry.filename, entry.file_size) for entry in entries])
                    yield from ((entry.filename, archive.read(entry)) for entry in entries)
            case ".tar":
                with tarfile.open(fileobj=io.BytesIO(data)) as tar:
                    members = [member for member in tar.getmembers() if member.isfile()]
                    _check_members([(member.name, member.size) for member in members])
                    yield from ((member.name, _read_tar_member(tar, member)) for member in members)
            case suffix if suffix in CODECS:
                content = CODECS[suffix].open(io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
                _check_members([("", len(content))])
                yield _get_decompressed_name(path), content
            case _:
                raise UnreadableArchiveError
    except _READ_ERRORS as error:
        raise UnreadableArchiveError from error


def rewrite_archive(path: PurePosixPath, data: bytes, edits: MemberEdits) -> bytes | None:
    """Return the archive `data` with `edits` applied, or None if it loses its only member."""
    if path.suffix.lower() == ".zip":
        return rewrite_zip(data, edits)
    if path.suffix.lower() == ".tar":
        return _rewrite_tar(data, edits)
    content = edits[_get_decompressed_name(path)]
    return None if content is None else CODECS[path.suffix.lower()].compress(content)


def rewrite_zip(data: bytes, edits: MemberEdits) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(output, "w") as new_archive:
        new_archive.comment = archive.comment
        for entry in archive.infolist():
            content = edits[entry.filename] if entry.filename in edits else archive.read(entry)
            if content is not None:
                new_archive.writestr(copy(entry), content)
    return output.getvalue()


def _rewrite_tar(data: bytes, edits: MemberEdits) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(data)) as tar, tarfile.open(None, "w", output) as new_tar:
        for member in tar.getmembers():
            if not member.isfile():
                new_tar.addfile(member)
                continue
            content = edits[member.name] if member.name in edits else _read_tar_member(tar, member)
            if content is not None:
                new_member = copy(member)
                new_member.size = len(content)
                new_tar.addfile(new_member, io.BytesIO(content))
    return output.getvalue()


def _read_tar_member(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    file = tar.extractfile(member)
    return file.read() if file else b""


def _get_decompressed_name(path: PurePosixPath) -> str:
    return f"{path.stem}.tar" if path.suffix.lower() in TAR_CODECS else path.stem


def _check_members(names_and_sizes: list[tuple[str, int]]) -> None:
    """An edit names its member, so names must be unique."""
    has_duplicates = len(dict(names_and_sizes)) < len(names_and_sizes)
    if has_duplicates or sum(size for _, size in names_and_sizes) > MAX_UNPACKED_BYTES:
        raise UnreadableArchiveError
