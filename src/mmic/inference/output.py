"""Writing a queue as a page, a spreadsheet or JSON Lines, or telling of one post in words."""

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from mmic.files import digest_file, replacing, write_text
from mmic.inference.evidence import SHOWN, Evidence, in_a_line, in_lines
from mmic.inference.matcher import Decoded, Matcher
from mmic.inference.page import PARTS, heading, queue_page
from mmic.matching.rulings import Match
from mmic.media.language import ENGLISH, NAMES
from mmic.sources.paths import SEPARATOR
from mmic.sources.tables.reading import fold
from mmic.sources.tables.writing import write_csv, write_xlsx


def write_queue(queue: pd.DataFrame, detector: Matcher, decoded: Decoded, path: Path) -> None:
    queue = queue.round(4)
    match path.suffix.lower():
        case ".html":
            write_text(path, queue_page(queue, decoded, detector))
        case ".jsonl":
            rows = as_sheet(queue, decoded.posts, path)
            write_text(path, rows.to_json(orient="records", lines=True, force_ascii=False))
        case ".xlsx":
            write_xlsx(as_sheet(_flat(queue), decoded.posts, path), path)
        case _:
            write_csv(as_sheet(_flat(queue), decoded.posts, path), path)


def write_matches(posts: pd.DataFrame, evidence: Iterable[list[Evidence]], path: Path) -> None:
    rows = [
        {"id": id, "rank": rank, **found}
        for id, matches in zip(posts["id"], evidence, strict=True)
        for rank, found in enumerate(matches, 1)
    ]
    first = ["id", "rank", "match_id", "kind", "score", "same_claim", "differences"]
    table = pd.DataFrame(rows, columns=list(dict.fromkeys([*first, *SHOWN, "same_text"])))
    match path.suffix.lower():
        case ".jsonl":
            write_text(path, table.to_json(orient="records", lines=True, force_ascii=False))
        case ".xlsx":
            write_xlsx(table, path)
        case _:
            flags = {name: table[name].map(json.dumps) for name in ("same_claim", "same_text")}
            write_csv(table.assign(**flags), path)


def _flat(queue: pd.DataFrame) -> pd.DataFrame:
    rulings = queue["ruled_before"].map(lambda found: "; ".join(map(_ruling, found)))
    words = queue["key_words"].map(", ".join)
    return queue.assign(
        key_words=words.astype("str"),
        ruled_before=rulings.astype("str"),
        evidence=in_lines(queue["evidence"]),
    )


def _ruling(found: Match) -> str:
    match = f"{'the same' if found['same'] else 'a similar'} {found['found_by']}"
    details = ", ".join(filter(None, [found["date"], match]))
    return f"{found['id']}: {found['verdict']} ({details})"


def in_words(post: pd.Series) -> Iterator[str]:
    if pd.notna(post["probability"]):
        yield f"{heading(post)}. The model's probability: {post['probability']:.2f}."
        moved = [f"{part} {post[column]:+.2f}" for column, part in PARTS.items() if post[column]]
        yield f"From an even chance, moved by: {', '.join(moved) or 'nothing'}."
    if post["needs_review"]:
        yield f"Needs review: {post['reason']}."
    if post["differences"]:
        yield f"What differs: {post['differences']}."
    if post["key_words"]:
        yield f"Words that mattered most: {', '.join(post['key_words'])}."
    if post["image_text"]:
        yield f"Read from the picture: {' '.join(post['image_text'].split())}"
    if post["speech_text"]:
        yield f"Heard: {post['speech_text']}"
    if post["detected_language"] not in ("", ENGLISH):
        yield f"Language: {NAMES[post['detected_language']]}."
    yield from (
        f"Evidence: {in_a_line(found)}: {found['claim'][:200]}" for found in post["evidence"]
    )
    yield from (f"Ruled on before, {_ruling(found)}" for found in post["ruled_before"])


def as_sheet(queue: pd.DataFrame, posts: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Add an empty `verdict`, the attachments, and the input's own columns."""
    files = posts.get("files", [[]] * len(posts))  # stored posts keep their pictures in any case
    images = ["; ".join(_within_reach(file, path) for file in own) for own in files]
    sheet = queue.assign(image=pd.Series(images, queue.index, dtype="str"), verdict="")
    given = pd.DataFrame(list(posts.get("given", [{}] * len(posts))), queue.index, dtype="str")
    for column, cells in given.items():
        name = str(column)
        # Under its own heading, an input's `label` or `verdict` would be mistaken for ours.
        while (taken := {fold(ours): ours for ours in sheet}.get(fold(name))) is not None:
            if cells.eq("").all() or cells.eq(sheet[taken]).all():
                break
            name = f"input_{name}"
        else:
            sheet[name] = cells
    return sheet


def _within_reach(file: Path, sheet: Path) -> str:
    """`mmic add` reads only below a table's folder, so a file from elsewhere is copied there."""
    home = sheet.parent.resolve()
    if not file.is_relative_to(home) or SEPARATOR.search(file.relative_to(home).as_posix()):
        folder = home / f"{SEPARATOR.sub('-', sheet.stem)}-attachments"
        copy = folder / f"{digest_file(file)}{file.suffix}"
        if not copy.exists():
            write_text(folder / ".gitignore", "*\n")
            with replacing(copy) as draft:
                shutil.copyfile(file, draft)
        file = copy
    return file.relative_to(home).as_posix()
