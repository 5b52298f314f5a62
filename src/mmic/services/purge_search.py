"""Finding the posts that a purge erases, in the raw data and in its older versions."""

from itertools import chain
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from mmic.dataset.raw import RawSource
from mmic.dataset.stored import open_source, read_log_entries, stored_pictures
from mmic.dataset.traces import COLUMNS, Traces, read_stored_posts
from mmic.dataset.verdicts import compute_content_key
from mmic.domain.desk_log import make_post_key, split_post_key
from mmic.errors import MmicError
from mmic.features.featurizer import input_keys
from mmic.matching.scan import scan_pictures
from mmic.media.attachments import file_key
from mmic.media.text import wording
from mmic.project import Project
from mmic.settings import MessageEncoding, MultilingualEncoding, TextEncoding
from mmic.sources.erasure.matching import MIN_QUERY_LENGTH, PostMatcher, PostVersion
from mmic.sources.posts import picture_keys

LAST_BATCH = 2**31
PREVIEW_LENGTH = 80


class PurgePlan(BaseModel):
    """Everything that a purge needs, so that it can finish after the post is gone from the data.

    Attributes:
        withdrawn_ids: By source, the stored posts to withdraw.
        replaced_messages: By source and post id, the first and the end batch of each message
            that must go although another message has replaced it under that id.
        kept_attachment_keys: The attachments of the posts that stay.
        copy_keys: SOURCE/ID of the posts that stay although they have the same text.
        previews: One line for each post, for the confirmation.
    """

    traces: Traces
    withdrawn_ids: dict[str, list[str]]
    replaced_messages: dict[str, dict[str, list[tuple[int, int]]]]
    kept_attachment_keys: set[str]
    copy_keys: list[str]
    previews: list[str]


def list_stage_tables(project: Project) -> list[Path]:
    directories = [project.ingested, project.filtered, project.scanned, project.posts.parent]
    return [path for directory in directories for path in directory.rglob("*.parquet")]


def plan_purge(project: Project, query: str, cache_directory: Path) -> PurgePlan:
    """Find the posts with the id `query`, or with SOURCE/ID, or else with the words `query`."""
    attachment_texts: dict[str, str] = {}
    stored = _read_stored_versions(project, attachment_texts)
    older = _read_older_versions(project, cache_directory, stored)
    post_key = _resolve_post_key(query, pd.concat([stored, older]))
    is_long_enough = len(wording(query)) >= MIN_QUERY_LENGTH
    words = query if post_key is None and is_long_enough else ""
    matcher = PostMatcher(words, frozenset())
    if post_key is None:
        message_keys = stored["key"] + "@" + stored["first_batch"].astype("str")
        is_match = message_keys.isin(message_keys[_find_words(stored, matcher)])
        older_matches = older[_find_words(older, matcher)]
    else:
        is_match = stored["key"] == post_key
        is_same_source = older["source"].isin(["", split_post_key(post_key)[0]])
        older_matches = older[is_same_source & (older["id"] == split_post_key(post_key)[1])]
    stored_matches = stored[is_match]
    withdrawn = stored_matches[stored_matches["end_batch"] == LAST_BATCH]
    replaced = stored_matches[~stored_matches["key"].isin(withdrawn["key"])]
    kept = stored[~is_match & ~stored["key"].isin(withdrawn["key"])]
    matches = pd.concat([stored_matches, older_matches], ignore_index=True)

    post_keys = set(withdrawn["key"]) | (set(older_matches["key"]) - set(stored["key"]))
    content_keys = set(map(compute_content_key, matches["text"], matches["images"], strict=True))
    for source, entries_by_id in read_log_entries(project).items():
        for post_id, entries in entries_by_id.items():
            if make_post_key(source, post_id) in post_keys:
                content_keys.update(entry.content_key for entry in entries)
    erased_texts = {text for text in matches["text"].map(wording) if len(text) >= MIN_QUERY_LENGTH}
    kept_attachment_keys = set(picture_keys(kept))
    traces = Traces(
        query=words,
        versions=frozenset(
            PostVersion(post_id, text, frozenset(images))
            for post_id, text, images in matches[["id", "text", "images"]].to_numpy()
        ),
        post_keys=post_keys,
        kept_post_keys=set(kept["key"][kept["id"].isin(matches["id"])]) - set(replaced["key"]),
        content_keys=content_keys - {""},
        attachment_keys=set(picture_keys(matches)) - kept_attachment_keys,
        quoting_attachment_keys=frozenset(
            key for key, text in attachment_texts.items() if matcher.contains_query(text)
        ),
        vector_keys=_compute_vector_keys(matches),
    )
    replaced_messages: dict[str, dict[str, list[tuple[int, int]]]] = {}
    for row in replaced.drop_duplicates(["key", "first_batch"]).itertuples():
        ranges = replaced_messages.setdefault(row.source, {}).setdefault(row.id, [])
        ranges.append((row.first_batch, row.end_batch))
    return PurgePlan(
        traces=traces,
        withdrawn_ids={
            str(name): list(ids.unique()) for name, ids in withdrawn.groupby("source")["id"]
        },
        replaced_messages=replaced_messages,
        kept_attachment_keys=kept_attachment_keys,
        copy_keys=sorted(set(kept["key"][kept["text"].map(wording).isin(erased_texts)])),
        previews=_build_previews(matches),
    )


def _read_stored_versions(project: Project, attachment_texts: dict[str, str]) -> pd.DataFrame:
    """Return every version of every post, and fill `attachment_texts` for the local ones.

    The versions of one message share `first_batch` and `end_batch`, between which it was current.
    """
    tables = [pd.DataFrame(columns=COLUMNS, dtype="str").assign(first_batch=0, end_batch=0)]
    for name, entry in ({} if project.is_demo else project.sources).items():
        versions = _read_source_versions(open_source(project, name))
        if entry.local:
            attachment_texts |= _read_attachment_texts(project, picture_keys(versions))
        image_texts = [
            "\n".join(filter(None, map(attachment_texts.get, keys))) for keys in versions["images"]
        ]
        tables.append(versions.assign(source=name, image_text=image_texts)[tables[0].columns])
    return _add_keys(pd.concat(tables, ignore_index=True))


def _read_source_versions(source: RawSource) -> pd.DataFrame:
    rows = source.rows()
    exports = (source.export(number).assign(batch=number) for number in source.batches)
    versions = pd.concat([rows, *exports], ignore_index=True)
    versions = versions[(versions["text"] != "") | (versions["images"].map(len) > 0)]
    # A post without any content must still be found by its id.
    versions = pd.concat([versions, rows[~rows["id"].isin(versions["id"])]], ignore_index=True)
    replacements = rows[rows["replaces"].fillna(False).astype(bool)]
    boundaries = replacements.groupby("id")["batch"].agg(list).to_dict()
    first_batches = []
    end_batches = []
    for post_id, batch in zip(versions["id"], versions["batch"], strict=True):
        numbers = boundaries.get(post_id, [])
        first_batches.append(max((number for number in numbers if number <= batch), default=0))
        end_batches.append(
            min((number for number in numbers if number > batch), default=LAST_BATCH)
        )
    versions = versions.assign(first_batch=first_batches, end_batch=end_batches)
    return versions[~_get_identities(versions, "first_batch").duplicated()]


def _read_attachment_texts(project: Project, keys: list[str]) -> dict[str, str]:
    scanned = scan_pictures(
        keys,
        stored_pictures(project),
        [],
        set(keys),
        project.work / "rulings",
        project.caches,
        whisper=project.settings.scan.speech,
    )
    return dict((scanned["text"] + scanned["speech"]).groupby(file_key).agg("\n".join).items())


def _read_older_versions(
    project: Project, cache_directory: Path, stored: pd.DataFrame
) -> pd.DataFrame:
    """Return the versions that only the stages' tables or DVC's cache still hold."""
    known_identities = set(_get_identities(stored))
    seen_identities: set[tuple[object, ...]] = set()
    tables = [pd.DataFrame(columns=COLUMNS, dtype="str")]
    cached_files = filter(Path.is_file, cache_directory.glob("files/*/*/*"))
    for path in chain(list_stage_tables(project), cached_files):
        with path.open("rb") as file:
            posts = read_stored_posts(file)
        if posts.empty:
            continue
        identities = _get_identities(posts, "source")
        has_content = (posts["text"] != "") | (posts["images"].map(len) > 0)
        is_new = [
            identity not in seen_identities and identity[:-1] not in known_identities
            for identity in identities
        ]
        seen_identities.update(identities)
        tables.append(posts[has_content & pd.Series(is_new, posts.index)])
    return _add_keys(pd.concat(tables, ignore_index=True))


def _get_identities(posts: pd.DataFrame, *extra_columns: str) -> pd.Series:
    columns = [posts["id"], posts["text"], posts["images"].map(tuple)]
    columns += [posts[name] for name in extra_columns]
    return pd.Series(list(zip(*columns, strict=True)), posts.index, dtype=object)


def _add_keys(posts: pd.DataFrame) -> pd.DataFrame:
    keys = list(map(make_post_key, posts["source"], posts["id"], strict=True))
    return posts.assign(key=pd.Series(keys, posts.index, dtype="str"))


def _resolve_post_key(query: str, versions: pd.DataFrame) -> str | None:
    """Return the SOURCE/ID that `query` names, or None. An unknown source is empty."""
    if (versions["key"] == query).any():
        return query
    keys = sorted(versions["key"][versions["id"] == query].unique())
    keys_with_source = [key for key in keys if split_post_key(key)[0]]
    if len(keys_with_source) > 1:
        raise MmicError(
            f'Several sources have a post "{query}". Name one of: {", ".join(keys_with_source)}.'
        )
    return next(iter(keys_with_source or keys), None)


def _find_words(versions: pd.DataFrame, matcher: PostMatcher) -> pd.Series:
    is_in_text = versions["text"].map(matcher.contains_query).astype(bool)
    return is_in_text | versions["image_text"].map(matcher.contains_query).astype(bool)


def _compute_vector_keys(versions: pd.DataFrame) -> set[str]:
    typed = versions[versions["text"] != ""]
    worded = versions[(versions["text"] != "") | (versions["image_text"] != "")]
    keys = input_keys(TextEncoding(), typed)
    for encoding in (MessageEncoding(), MultilingualEncoding()):
        keys |= input_keys(encoding, worded)
    return keys


def _build_previews(versions: pd.DataFrame) -> list[str]:
    previews: dict[tuple[str, str], str] = {}
    for row in versions.sort_values("source", ascending=False).itertuples():
        message = " ".join(f"{row.text} {row.image_text}".split())[:PREVIEW_LENGTH]
        previews.setdefault(
            (row.id, row.source or message), f"{row.source or 'withdrawn'} {row.id}: {message}"
        )
    return list(previews.values())
