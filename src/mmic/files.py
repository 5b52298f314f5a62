"""Writing files whole or not at all, and naming things by their content."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmic.errors import ProjectError


def delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path for a new file or folder, which takes the place of `target` once complete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, old = (target.with_name(f".{uuid.uuid4().hex[:12]}.partial") for _ in range(2))
    try:
        yield draft
        if target.is_dir() and draft.is_dir():  # no rename replaces a folder
            target.rename(old)
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        delete(draft)
        delete(old)


def link_or_copy(file: str | Path, target: str | Path) -> None:
    """For files that are only ever replaced, never written in place."""
    try:
        Path(target).hardlink_to(Path(file).resolve())
    except OSError:  # a memory stick or a network drive may have no links
        shutil.copyfile(file, target)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_versioned(path: Path, supported: int) -> dict[str, Any]:
    """Read a JSON file that states its format, refusing one from a later release."""
    content: dict[str, Any] = read_json(path)
    if content["format"] > supported:
        raise ProjectError(f"{path} was written by a newer mmic. Upgrade mmic to open it.")
    return content


def digest(content: bytes | str) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:32]


def digest_json(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True))


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest_folder(folder: Path) -> str:
    files = (path for path in folder.rglob("*") if path.is_file())
    return digest_json({path.relative_to(folder).as_posix(): digest_file(path) for path in files})
