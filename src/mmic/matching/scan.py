"""Looking at each attachment once: can it be used, what does it show, what does it say?"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from mmic.features import speech
from mmic.features.hub import pin
from mmic.features.store import Store, cached_rows
from mmic.matching.keypoints import crops, find_keypoints
from mmic.media import ocr, pdf_text
from mmic.media.attachments import CROP, FRAME, file_key, get_page_index, is_page_key, list_contents
from mmic.media.fingerprints import fingerprint
from mmic.media.images import ReadPicture, UnusablePicture, load_picture
from mmic.media.insets import inset_photograph
from mmic.media.messages import says_something
from mmic.media.placeholders import PLACEHOLDER, is_placeholder
from mmic.media.recordings import sound
from mmic.media.screenshots import screenshot_message
from mmic.settings import Scan
from mmic.sources.posts import column_of_lists, with_notes

BLANKS = {"problem": "", "hash": "", "graphic": False, "plain": False, "text": ""}
BLANKS |= {"parts": "", "inset": "", "recording": False, "speech": "", "note": ""}
BLANKS |= {"scan_version": ""}
# Increment when the pages, frames or notes of a PDF or a recording change.
SCAN_VERSION = "2"
BLANK = "blank"
NOTHING_HEARD = "a recording with no speech or picture"


def scan_pictures(
    keys: Sequence[str],
    read: ReadPicture,
    placeholders: Sequence[str],
    with_text: Collection[str],
    cache: Path | None = None,
    read_from: Sequence[Path] = (),
    shared: Collection[str] = (),
    whisper: str = Scan().speech,
) -> pd.DataFrame:
    """A row for each attachment, and for each picture in one.

    A picture has its `problem` (empty if usable), `hash`, `graphic` and `plain`. A PDF or a video
    lists its pictures as `parts`. Those in `with_text` also get their `text` or `speech`, any
    `inset` photograph, their keypoints, and the earlier photographs that they are a `crop_of`.
    Graphics that many posts have `shared` are read only to see whether they are placeholders.
    """

    def scanned(name: str, recipe: Any, keys: Any, examine: Any, title: str) -> pd.DataFrame:
        def row(key: str) -> dict[str, Any]:
            try:
                return BLANKS | examine(key, read)
            except UnusablePicture as problem:
                return BLANKS | {"problem": str(problem)}

        rows = cached_rows(Store(cache, name, recipe, read_from), list(keys), row, title)
        return _add_missing_columns(rows)

    files = scanned("contents", {"version": SCAN_VERSION}, keys, _unpack, "Opening attachments")
    part_keys = [key for parts in files["parts"] for key in parts.split()]
    # Pages have their own stores, so that a change in how PDFs are read keeps the images' rows.
    page_keys = [key for key in part_keys if is_page_key(key)]
    image_keys = [key for key in part_keys if not is_page_key(key)]
    fingerprints = [
        scanned("looks", {"preprocessing": 3}, image_keys, _look, "Scanning images"),
        scanned("pagehashes", {"preprocessing": 1}, page_keys, _look, "Scanning pages"),
    ]
    pictures = pd.concat(fingerprints).loc[part_keys]
    pictures.update(files["note"])  # an image file is its own only part
    graphic = pictures["graphic"].to_dict()
    usable = [str(key) for key, problem in pictures["problem"].items() if not problem]
    legible = [key for key in usable if file_key(key) in with_text]
    suspects = [key for key in usable if key in shared and graphic[key] and key not in with_text]

    def words(key: str, read: ReadPicture) -> dict[str, Any]:
        return _read(key, read, graphic[key])

    ocr_keys = [*legible, *suspects]
    ocr_image_keys = [key for key in ocr_keys if not is_page_key(key)]
    ocr_page_keys = [key for key in ocr_keys if is_page_key(key)]
    image_texts = scanned("ocr", ocr.recipe(), ocr_image_keys, words, "Reading images")
    page_cache_key = ocr.recipe() | pdf_text.CACHE_KEY
    page_texts = scanned("pagetexts", page_cache_key, ocr_page_keys, _read_page, "Reading pages")
    readings = pd.concat([image_texts, page_texts])
    pictures.update(page_texts["note"])
    pictures.update(readings.loc[readings["problem"] != "", "problem"])
    pictures.update(readings["text"])
    pictures.update(readings["inset"][legible])
    rows = pictures.loc[usable, ["hash", "text"]].itertuples(name=None)
    stock = [key for key, hash, text in rows if is_placeholder(hash, text, placeholders)]
    pictures.loc[stock, "problem"] = PLACEHOLDER
    pictures.loc[suspects, "text"] = ""
    insets = list(filter(None, pictures["inset"]))
    pictures = pd.concat(
        [pictures, scanned("insets", {"preprocessing": 1}, insets, _look, "Insets")]
    )

    passed = {*stock, *_screenshots(pictures["text"].map(screenshot_message), pictures)}
    compared = [key for key in [*legible, *insets] if key not in passed]
    photos = find_keypoints(compared, read, cache, read_from)

    def listen(key: str, read: ReadPicture) -> dict[str, Any]:
        heard = speech.transcribe(sound(read(key)), pin(whisper))
        return {"speech": heard.text, "note": heard.note}

    audible = [key for key in files.index[files["recording"]] if key in with_text]
    heard = scanned("speech", speech.RECIPE | {"model": whisper}, audible, listen, "Listening")
    files.update(heard[["speech", "problem"]])
    for key, note in heard["note"].items():
        files.at[key, "note"] = _join_notes([files.at[key, "note"], note])
    found = pd.concat([files[~files.index.isin(pictures.index)], pictures])
    found["scan_version"] = SCAN_VERSION
    earlier = {key: ",".join(others) for key, others in crops(photos)}
    return found.assign(crop_of=pd.Series(earlier, found.index, dtype="str").fillna("")).join(
        photos
    )


def complete(rows: pd.DataFrame) -> pd.DataFrame:
    """Prepare a stored result of `scan_pictures` for reuse.

    The PDFs and recordings of another `SCAN_VERSION` are dropped, so that they are scanned again.
    """
    rows = _add_missing_columns(rows)
    is_container = rows["recording"] | (rows["parts"] != "")
    outdated_keys = rows.index[is_container & (rows["scan_version"] != SCAN_VERSION)]
    return rows[~rows.index.map(file_key).isin(outdated_keys)]


def _join_notes(notes: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, notes)))


def _add_missing_columns(rows: pd.DataFrame) -> pd.DataFrame:
    lacking = {name: blank for name, blank in BLANKS.items() if name not in rows}
    kinds = {name: "str" if blank == "" else "bool" for name, blank in BLANKS.items()}
    return rows.assign(**lacking).astype(kinds)


def _unpack(key: str, read: ReadPicture) -> dict[str, Any]:
    contents = list_contents(key, read(key))
    return {
        "parts": " ".join(contents.image_keys),
        "note": _join_notes(contents.notes),
        "recording": not contents.image_keys or FRAME in contents.image_keys[0],
    }


def _look(key: str, read: ReadPicture) -> dict[str, Any]:
    seen = fingerprint(read(key))._asdict()
    return {"problem": BLANK if seen.pop("blank") else "", **seen}


def _read(key: str, read: ReadPicture, graphic: bool) -> dict[str, Any]:
    data = read(key)
    image = load_picture(data, at_least=ocr.READING_SIDE)
    text = ocr.read_text(image, photograph=not graphic)
    return {"text": text, "inset": _find_inset_key(key, data, image, text)}


def _read_page(key: str, read: ReadPicture) -> dict[str, Any]:
    data = read(key)
    image = load_picture(data)
    page = pdf_text.read_page(read(file_key(key)), get_page_index(key), image)
    inset_key = _find_inset_key(key, data, image, page.text)
    return {"text": page.text, "note": page.note, "inset": inset_key}


def _find_inset_key(key: str, data: bytes, image: Image.Image, text: str) -> str:
    if not (says_something(screenshot_message(text)) and inset_photograph(image)):
        return ""
    box = inset_photograph(load_picture(data))  # `image` may have been decoded at a smaller size
    return f"{key}{CROP}{'_'.join(map(str, box))}" if box else ""


def _screenshots(messages: pd.Series, pictures: pd.DataFrame) -> set[Hashable]:
    texts = messages[pictures["graphic"] | (pictures["inset"] != "")]
    return {key for key, text in texts.items() if says_something(text)}


def with_usable_pictures(posts: pd.DataFrame, pictures: pd.DataFrame) -> pd.DataFrame:
    """Put each attachment's usable pictures in its place, with a note on what was not usable.

    `image_text` is all that the attachments say, and ends with their `speech_text`. `photos` are
    the pictures that are more than a screenshot of a message. `attachments` are the files.
    """
    messages = pictures["text"].map(screenshot_message)
    rows = pictures[["problem", "parts", "inset", "recording", "speech", "note"]]
    known, screenshots = (
        rows.assign(text=messages).to_dict("index"),
        _screenshots(messages, pictures),
    )
    opened = [[_opened(key, known) for key in keys] for keys in posts["images"]]
    usable = [[key for file in files for key in file["images"]] for files in opened]

    def joined(*fields: str) -> pd.Series:
        texts = ((file[field] for field in fields for file in files) for files in opened)
        return pd.Series(["\n".join(filter(None, own)) for own in texts], posts.index, dtype="str")

    return with_notes(posts, ([file["note"] for file in files] for files in opened)).assign(
        attachments=posts["images"],
        photos=column_of_lists(
            ([key for key in keys if key not in screenshots] for keys in usable), posts.index
        ),
        images=column_of_lists(usable, posts.index),
        image_text=joined("text", "speech"),
        speech_text=joined("speech"),
    )


def _opened(key: str, known: dict[Any, Any]) -> dict[str, Any]:
    """A blank page or frame hides nothing, so it gets no note."""
    file = known[key]
    parts = file["parts"].split() or [key] * (not file["recording"])
    usable = [part for part in parts if not known[part]["problem"]]
    lines = [line for part in usable for line in known[part]["text"].splitlines()]
    problem = file["problem"]
    if not (problem or usable or file["speech"] or file["note"]):
        problem = NOTHING_HEARD if file["recording"] else known[parts[0]]["problem"]
    notes = [file["note"]]
    for part in parts:
        notes.append(known[part]["note"])
        if known[part]["problem"] not in ("", BLANK, PLACEHOLDER):
            notes.append(f"a page or frame of an attachment is {known[part]['problem']}")
    if problem:
        notes = [f"an attachment is {problem}"]
    return {
        "images": [each for part in usable for each in (part, known[part]["inset"]) if each],
        "text": "\n".join(dict.fromkeys(lines) if len(usable) > 1 and file["recording"] else lines),
        "speech": file["speech"],
        "note": _join_notes(notes),
    }
