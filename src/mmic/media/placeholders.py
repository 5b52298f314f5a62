"""Stock pictures that stand for "no picture"."""

import re
from collections.abc import Sequence
from pathlib import Path

from mmic.errors import MmicError
from mmic.media.fingerprints import SAME_GRAPHIC, fingerprint
from mmic.media.images import UnusablePicture
from mmic.media.text import clean_text

KNOWN = [
    "c0089e416a0f3eec14e261322df6e5941df42abf6abf987fc1099b59e20f1ec5",  # Imgur's "does not exist"
]
PLACEHOLDER = "a placeholder"
# Matched without spaces, because OCR loses some.
WORDING = re.compile(
    r"""(?x) (real411 | (complaint|report)(submitted|sent|received)(via|through|by|from)\w{1,30}?)?
    ( no (image|picture|photo|attachment|file|asset|media) s? (is|was|were)?
      (available|attached|provided|supplied|submitted|uploaded|found)? (by(the)?(user|complainant))?
    | (image|picture|photo) (not(found|available)|unavailable|removed)
    ) (real411)?"""
)
BLOCKED = re.compile(
    r"""(?x) (imgur)? (this)? (content|image)? (is)? (not|un)(available|viewable)
    inyour(region|country) (\w{0,40}imgur\w{0,40} | learnmore\w{0,20})?"""
)


def is_block_notice(text: str) -> bool:
    return bool(BLOCKED.fullmatch(clean_text(text).replace(" ", "")))


def is_placeholder(hash: str, text: str, listed: Sequence[str]) -> bool:
    nearest = min((int(hash, 16) ^ int(other, 16)).bit_count() for other in [*KNOWN, *listed])
    says_so = WORDING.fullmatch(clean_text(text).replace(" ", "")) or is_block_notice(text)
    return nearest <= SAME_GRAPHIC or bool(says_so)


def placeholder_hashes(folder: Path) -> list[str]:
    """The hashes of the pictures that the user has listed."""
    hashes = []
    for path in sorted(folder.glob("[!.]*")):
        try:
            if path.is_file() and path.name != "README.md":
                hashes.append(fingerprint(path.read_bytes()).hash)
        except UnusablePicture as problem:
            raise MmicError(f"{path} is {problem}.\nTake it out of that folder.") from None
    return hashes
