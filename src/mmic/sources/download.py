"""A sample of Fakeddit from its official tables and the pictures' own addresses."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gdown
import httpx
import pandas as pd

from mmic.errors import MmicError
from mmic.files import digest, replacing
from mmic.media.fingerprints import fingerprint
from mmic.media.images import load_picture
from mmic.media.ocr import read_text
from mmic.media.placeholders import is_block_notice
from mmic.parallel import progress
from mmic.settings import Layout
from mmic.sources.fetching import CARRIES_ON, Fetcher, Refused, Unavailable
from mmic.sources.formats.fakeddit import Fakeddit
from mmic.sources.posts import column_of_lists
from mmic.sources.reading import read_labelled
from mmic.sources.sampling import sample, shows_something

OFFICIAL = "https://drive.google.com/drive/folders/1jU7qgDqU1je9Y0PMKJ_f31yXRo5uWGFm"
TABLES = ["multimodal_train.tsv", "multimodal_validate.tsv", "multimodal_test_public.tsv"]
THREADS = 16


def download_sample(
    tables: str | None, count: int, seed: int, folder: Path, placeholders: Sequence[str]
) -> pd.DataFrame:
    """Posts as a reader yields them. What `folder` already holds is not fetched again."""
    source = _tables(tables or OFFICIAL, folder)
    posts = read_labelled(source, "fakeddit", Layout())
    wanted = {"id": ["id"], "url": ["image_url"]}
    listed = pd.concat(table.cells for table in Fakeddit().tables(source, wanted))
    if "url" not in listed:
        raise MmicError(f"The tables in {source} have no image_url column. Use the official ones.")
    urls = dict(zip(listed["id"], listed["url"].fillna(""), strict=True))
    fetcher, refusals = Fetcher(), []

    def picture(id: str) -> list[Path]:
        """A file that ends in .dead records a link that is no good, so that it is not retried."""
        file = folder / "pictures" / digest(urls[id])
        dead = file.with_suffix(".dead")
        if not (dead.exists() or _is_stored(file)):
            try:
                data = fetcher.get(urls[id]) or b""
            except Refused as refusal:
                refusals.append(refusal)
                return []
            except Unavailable:
                return []
            is_good = shows_something(data, placeholders)
            if is_good:
                _refuse_block_notice(data)
            with replacing(file if is_good else dead) as draft:
                draft.write_bytes(data * is_good)
        return [file] if _is_stored(file) else []

    def obtain(candidates: pd.DataFrame) -> pd.DataFrame:
        found = progress(pool.map(picture, candidates["id"]), "Downloading", len(candidates))
        images = column_of_lists(found, candidates.index)
        return candidates.assign(images=images, notes="")[images.map(len) > 0]

    pool = ThreadPoolExecutor(THREADS)
    try:
        chosen = sample(posts, count, seed, obtain)
    finally:
        fetcher.stop.set()
        pool.shutdown(cancel_futures=True)
    if refusals and len(chosen) < count:
        raise refusals[0]
    return chosen


def _is_stored(file: Path) -> bool:
    """Earlier releases left an empty file, for a refusal as for a dead link."""
    return file.exists() and file.stat().st_size > 0


def _refuse_block_notice(data: bytes) -> None:
    """Where Imgur is not offered, it answers every link with the same picture."""
    if fingerprint(data).graphic and is_block_notice(read_text(load_picture(data))):
        raise MmicError(
            'A host sends "not available in your region" in place of its pictures.\n'
            f"Run the command again on another network: {CARRIES_ON}"
        )


def _tables(location: str, downloads: Path) -> Path:
    if not location.startswith(("http://", "https://")):
        return Path(location)
    folder = downloads / f"tables-{digest(location)[:8]}"
    missing = [name for name in TABLES if not (folder / name).exists()]
    fetch = _from_drive if "drive.google.com" in location else _from_web
    try:
        for name in missing:
            with replacing(folder / name) as draft:
                fetch(location, name, draft)
    except (gdown.exceptions.DownloadError, httpx.HTTPError, OSError) as error:
        raise MmicError(
            f"The tables could not be fetched: {str(error).strip().partition(chr(10))[0]}\n"
            f"Open {location} in a browser and save {', '.join(TABLES)} "
            "(in multimodal_only_samples) to one folder.\n"
            "Then run the same command with --tables FOLDER."
        ) from None
    return folder


def _from_drive(location: str, name: str, target: Path) -> None:
    files = gdown.download_folder(location, skip_download=True, quiet=True, timeout=60)
    ids = [file.id for file in files if Path(file.path).name == name]  # type: ignore[union-attr]
    if not ids:
        raise FileNotFoundError(f"the folder has no {name}")
    gdown.download(id=ids[0], output=str(target), timeout=60, retries=2)


def _from_web(location: str, name: str, target: Path) -> None:
    address = f"{location.rstrip('/')}/{name}"
    with httpx.stream("GET", address, follow_redirects=True, timeout=60) as response:
        if "html" in response.raise_for_status().headers.get("Content-Type", ""):
            raise OSError(f"{address} is a web page")
        with target.open("wb") as file:
            file.writelines(response.iter_bytes())
