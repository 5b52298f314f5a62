"""Encoders are named NAME@REVISION, where NAME is a Hugging Face model or a local folder."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import huggingface_hub as hub

from mmic.errors import MmicError
from mmic.files import digest, digest_folder, digest_json

FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
COMMIT_HASH = re.compile("[0-9a-f]{40}")

_copies: dict[str, Path] = {}


@contextmanager
def loading(encoder: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise MmicError(
            f'The encoder "{encoder}" cannot be used: {str(error).strip().splitlines()[0]}\n'
            "Check its name and size in params.yaml. Its first use needs the network."
        ) from error


def pin(encoder: str) -> str:
    """Add the revision that the name stands for today; for a folder, a digest of its files."""
    if "@" in encoder and not Path(encoder).is_dir():
        return encoder
    if Path(encoder).is_dir():
        return f"{Path(encoder).resolve()}@{digest_folder(Path(encoder))}"
    with loading(encoder):
        return f"{encoder}@{Path(hub.hf_hub_download(encoder, 'config.json')).parent.name}"


def copy_into(model: Path, pinned: str) -> None:
    """Put an encoder inside a model's folder, for a machine with no network."""
    shutil.copytree(fetched(pinned), model / "encoders" / digest(pinned))


def fetched(pinned: str) -> str:
    """The folder that holds an encoder's files."""
    name, revision = locate(pinned)
    with loading(pinned):
        if revision:
            return str(hub.snapshot_download(name, revision=revision, allow_patterns=FILES))
    return name


def prefer_copies_in(model: Path) -> None:
    _copies.update({folder.name: folder.resolve() for folder in model.glob("encoders/*")})


def locate(pinned: str) -> tuple[str, str | None]:
    """The name and revision to hand to `from_pretrained`."""
    copy = _copies.get(digest(pinned))
    return (str(copy), None) if copy and copy.is_dir() else _original(pinned)


def identify_model(pinned: str) -> str:
    """Return a string that changes whenever the files that `pinned` loads do.

    Unlike the result of `pin`, it is not stored in projects or models.
    """
    name, _, revision = pinned.rpartition("@")
    if COMMIT_HASH.fullmatch(revision):
        return pinned
    copy = _copies.get(digest(pinned))
    if copy and copy.is_dir():
        # An export does not record the commit of a branch, and has no network to resolve it.
        stats = {str(path): path.stat() for path in copy.rglob("*")}
        return digest_json({path: [stat.st_size, stat.st_mtime_ns] for path, stat in stats.items()})
    if Path(name).is_dir():
        _original(pinned)  # raises if `revision` is no longer the digest of the directory
        return revision
    return f"{name}@{_resolve_commit(name, revision)}"


@cache
def _resolve_commit(name: str, revision: str) -> str:
    """Return the commit of a branch or tag; without a network, the one that was last fetched."""
    if COMMIT_HASH.fullmatch(revision):
        return revision
    with loading(f"{name}@{revision}"):
        return Path(hub.hf_hub_download(name, "config.json", revision=revision)).parent.name


@cache
def _original(pinned: str) -> tuple[str, str | None]:
    name, _, revision = pinned.rpartition("@")
    if not Path(name).is_dir():
        revision = _resolve_commit(name, revision)
        if not hub.try_to_load_from_cache(name, "model.safetensors", revision=revision):
            print(f"Downloading {name} from Hugging Face. This is done once.", file=sys.stderr)
        return name, revision
    if digest_folder(Path(name)) != revision:
        raise MmicError(f"The encoder in {name} has changed. Restore it, or train again.")
    return name, None
