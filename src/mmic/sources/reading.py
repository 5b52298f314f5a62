"""Reading a file in any format as posts: to learn from, or to score."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mmic.errors import MmicError, OptionError
from mmic.settings import Layout
from mmic.sources import corrections, sheet
from mmic.sources.cells import wanted_columns
from mmic.sources.contacts import contact_headings, delete_contacts, redact_contacts
from mmic.sources.formats import recognised, source_format
from mmic.sources.formats.chat import INTERNAL_COLUMNS, Chat
from mmic.sources.formats.telegram_selection import ChatSelectionError
from mmic.sources.paths import OUTSIDE, TOO_MANY, with_attachments
from mmic.sources.posts import MAX_TEXT_LENGTH, TOO_LONG, as_posts
from mmic.sources.stored_texts import LEGACY_TEXT_DIGEST, digest_legacy_text
from mmic.sources.tables.reading import Table, all_columns, reread

EXPORT = "export"
SHEET = "sheet"
CORRECTIONS = "corrections"
ROW_ERRORS = [
    OptionError(
        f"{OUTSIDE}.",
        option_hint="Name the folder that holds the attachments with --images DIR.",
        inbox_hint="Put the table in a directory with its attachments, and use relative paths.",
    ),
    OptionError(f"{TOO_MANY}.", "Keep those that show the post."),
    OptionError(f"{TOO_LONG}.", "Shorten it."),
]


def read_labelled(
    path: Path, format: str, layout: Layout, images: Path | None = None
) -> pd.DataFrame:
    """Read posts to learn from, refusing the file for any row that is ambiguous.

    `images` holds the paths of the attachments; `place` says where each post was read, and `kind`
    whether in an export, a scored sheet or a file of corrections. `LEGACY_TEXT_DIGEST` is for
    `keep_stored_texts`.
    """
    chat_format = recognised(path)
    _check_chat_selection(path, chat_format, layout.chats)
    if chat_format:
        format = chat_format
        layout = Layout(time_zone=layout.time_zone, chats=layout.chats)
    tables = _tables(path, format, layout)
    posts = pd.concat([_read_table(source, format, layout, images) for source in tables])
    if posts.empty:
        raise MmicError(f"{path.name} has a header but no posts.")
    return posts.reset_index(drop=True)


def _read_table(source: Table, format: str, layout: Layout, images: Path | None) -> pd.DataFrame:
    if sheet.fits(source):
        kind, source = SHEET, reread(source, sheet.columns(layout))
        posts = with_attachments(sheet.posts(source, layout, format), source, images)
    elif corrections.fits(source):
        kind, source = CORRECTIONS, reread(source, corrections.COLUMNS)
        posts = corrections.posts(source, layout, format)
    else:
        _require_named(source, layout)
        kind = EXPORT
        posts = as_posts(
            _posts(source, format, images).assign(**source_format(format).rulings(source, layout))
        )
        posts[LEGACY_TEXT_DIGEST] = _digest_legacy_texts(source, format)
    faults = posts["notes"].mask(posts["text"].str.len() > MAX_TEXT_LENGTH, TOO_LONG)
    for error in ROW_ERRORS:
        if (faulty := faults.str.contains(error.problem.removesuffix("."), regex=False)).any():
            raise source.locate_error(faulty.idxmax(), error)
    return posts.assign(place=f"{source.name}, row " + posts.index.astype("str"), kind=kind)


def _digest_legacy_texts(source: Table, format: str) -> pd.Series:
    reader = source_format(format)
    if isinstance(reader, Chat):
        return source[LEGACY_TEXT_DIGEST]
    if not contact_headings(source):
        return pd.Series("", source.cells.index, dtype="str")
    texts = reader.posts(source)["text"]
    legacy_texts = delete_contacts(texts, source)
    return legacy_texts.map(digest_legacy_text).where(legacy_texts != texts, "").astype("str")


def _check_chat_selection(path: Path, chat_format: str | None, chats: Sequence[str]) -> None:
    if chats and chat_format != "telegram":
        raise MmicError(f"--chat applies only to a Telegram export, and {path.name} is not one.")


def _require_named(source: Table, layout: Layout) -> None:
    for field, heading in layout.columns.items():
        if field not in source:
            raise source.build_column_error(
                f'"{heading}"',
                option_hint=f"Name the right one with --column {field}=HEADING.",
                inbox_hint=f"Rename it, or set {{settings}}.columns.{field} in params.yaml.",
            )


def read_unlabelled(
    path: Path, layouts: list[tuple[str, Layout]], images: Path | None = None
) -> pd.DataFrame:
    """Read posts to score, from a folder of pictures or a table in the layout that fits it best.

    `given` holds each row's other cells, by their headings, and `files` its attachments' paths.
    """
    chats = layouts[0][1].chats if layouts else ()
    chat_format = recognised(path)
    _check_chat_selection(path, chat_format, chats)
    if path.is_dir():
        return _read_folder(path)
    if chat_format:
        format = chat_format
        layout = Layout(chats=chats)
    else:
        format, layout = max(layouts, key=lambda each: fit_of(path, *each))
    tables = _tables(path, format, layout)
    parts = [_unlabelled(source, format, images, len(tables) > 1) for source in tables]
    return pd.concat(parts, ignore_index=True)


def _unlabelled(source: Table, format: str, images: Path | None, several: bool) -> pd.DataFrame:
    posts = _posts(source, format, images)
    numbers = f"{source.sheet}, " * several + "row " + posts.index.astype("str")
    # The post's own text has had the complainant's details struck out.
    private = [source.taken.get("text"), *contact_headings(source)]
    if isinstance(source_format(format), Chat):
        private += INTERNAL_COLUMNS
    given = all_columns(source).drop(columns=private, errors="ignore").to_dict("index")
    ids = posts["id"].mask(posts["id"] == "", numbers)
    return posts.assign(id=ids, given=list(given.values()), files=posts["images"])


def remarks_on(path: Path, chats: Sequence[str] = ()) -> list[str]:
    """Return the warnings about a file that has been read. `chats` are the values of --chat."""
    reader = source_format(recognised(path) or "table")
    if not isinstance(reader, Chat):
        return reader.remarks(path)
    try:
        return reader.remarks(path, chats)
    except ChatSelectionError:
        return []


def fit_of(path: Path, format: str, layout: Layout) -> tuple[int, int]:
    """How well a file's headings suit a layout: more is better."""
    try:
        source = _tables(path, format, layout)[0]
    except MmicError:
        return -1, -1
    return sum(field in source for field in ("id", "text", "image")), source.cells.shape[1]


def _tables(path: Path, format: str, layout: Layout) -> list[Table]:
    reader = source_format(format)
    columns = wanted_columns(reader.columns, layout)
    if isinstance(reader, Chat):
        return reader.tables(path, columns, layout.chats)
    return reader.tables(path, columns)


def _posts(source: Table, format: str, images: Path | None) -> pd.DataFrame:
    reader = source_format(format)
    posts = reader.posts(source)
    return reader.attach(posts.assign(text=redact_contacts(posts["text"], source)), source, images)


def _read_folder(folder: Path) -> pd.DataFrame:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    shown = [name.as_posix() for name in names if not any(p.startswith(".") for p in name.parts)]
    if not shown:
        raise MmicError(f"{folder} holds no files.")
    cells = pd.DataFrame({"id": shown, "image": shown}, dtype="str")
    listing = Table(folder, list(cells), cells.assign(text=""), {}, list)
    posts = _posts(listing, "table", folder)
    return posts.assign(files=posts["images"])
