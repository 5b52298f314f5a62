"""Finding the complaints already ruled on that say or show the same as a new post."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mmic.matching.coverage import RECORDING, PostMedia, find_uncovered_content
from mmic.matching.differences import post_differences, words_of
from mmic.matching.groups import stated_messages
from mmic.matching.keypoints import crops, find_keypoints
from mmic.matching.pictures import same_pictures
from mmic.matching.texts import shingles
from mmic.media.attachments import is_page_key
from mmic.media.images import ReadPicture
from mmic.media.messages import is_transcript
from mmic.sources.posts import CLASS_NAMES, MISINFORMATION, picture_keys

Match = dict[str, Any]
Pair = tuple[int, int, float, str]  # the new post, the ruled one, how close they are, and in what

SIMILAR = 0.6
SAME = 2  # closer than any share of runs
SAME_TEXT = 1.5  # the same text, with media that the ruling does not cover
SHORTEST_EXCERPT = 40  # letters; a shorter text turns up inside unrelated ones
MOST = 3
BLOCK = 500


@dataclass(frozen=True)
class ScannedPosts:
    """Some posts, with what the scan found in their pictures."""

    posts: pd.DataFrame
    pictures: pd.DataFrame
    read: ReadPicture


@dataclass(frozen=True)
class TextMatch:
    """A new post and a ruled post with the same text and photographs."""

    post_index: int
    ruled_index: int
    found_by: str
    uncovered_content: str  # empty if the ruling carries over


def find_rulings(
    new: ScannedPosts, ruled: ScannedPosts, read_from: Sequence[Path]
) -> list[list[Match]]:
    """For each new post, the closest ruled ones, if any is really close."""
    found: list[dict[int, Match]] = [{} for _ in range(len(new.posts))]
    matches = [*_by_message(new, ruled), *_by_picture(new, ruled, read_from)]
    uncovered_content = {}
    for match in _find_text_matches(new, ruled):
        score = SAME_TEXT if match.uncovered_content else SAME
        matches.append((match.post_index, match.ruled_index, score, match.found_by))
        uncovered_content[match.post_index, match.ruled_index] = match.uncovered_content
    for post, other, closeness, how in sorted(matches, key=lambda match: (-match[2], -match[1])):
        if len(found[post]) < MOST and other not in found[post]:
            pair = new.posts.iloc[post], ruled.posts.iloc[other]
            found[post][other] = _described(*pair, how, same=closeness == SAME)
            if difference := uncovered_content.get((post, other)):
                found[post][other]["differences"] = difference
    return [list(each.values()) for each in found]


def _described(post: pd.Series, ruled: pd.Series, how: str, same: bool) -> Match:
    return {
        "id": ruled["id"],
        "verdict": CLASS_NAMES[2][ruled["label"]],
        "date": ruled.get("recorded", ""),
        "found_by": how,
        "text": ruled["image_text"] or ruled["text"],
        "same": same,
        "differences": "" if same else post_differences(post, ruled),
    }


def _find_text_matches(new: ScannedPosts, ruled: ScannedPosts) -> Iterator[TextMatch]:
    candidates: dict[Hashable, dict[int, PostMedia]] = {}
    for index, post in enumerate(ruled.posts.to_dict("records")):
        media = PostMedia(post, ruled.pictures, ruled.read)
        texts = [words_of(post)]
        if is_transcript(post["text"], post["image_text"]):
            texts.append(words_of(post | {"image_text": ""}))
        for text in texts:
            candidates.setdefault((text, _get_photo_keys(post)), {})[index] = media
    for index, post in enumerate(new.posts.to_dict("records")):
        text = words_of(post)
        if not (text or len(post["photos"])):
            continue
        media = PostMedia(post, new.pictures, new.read)
        results = _compare_media(media, candidates.get((text, _get_photo_keys(post)), {}))
        for ruled_index, uncovered_content in results.items():
            if text or not uncovered_content:
                found_by = "message" if text else "picture"
                yield TextMatch(index, ruled_index, found_by, uncovered_content)


def _get_photo_keys(post: dict[Any, Any]) -> frozenset[str]:
    """Exclude PDF pages, which are compared by their pixels and not by their file's digest."""
    return frozenset(key for key in post["photos"] if not is_page_key(key))


def _compare_media(query: PostMedia, candidates: dict[int, PostMedia]) -> dict[int, str]:
    """Map candidates to their uncovered content, up to the latest covering one of each verdict."""
    verdicts = {index: CLASS_NAMES[2][media.post["label"]] for index, media in candidates.items()}
    # A transcript omits voices, sounds and motion, so it can flag a recording but not clear one.
    is_known_hoax = set(verdicts.values()) == {MISINFORMATION}
    covering_verdicts = set()
    results = {}
    for index in reversed(candidates):
        if verdicts[index] in covering_verdicts:
            continue
        results[index] = find_uncovered_content(query, candidates[index])
        if results[index] == RECORDING and is_known_hoax:
            results[index] = ""
        if not results[index]:
            covering_verdicts.add(verdicts[index])
    return results


def _by_message(new: ScannedPosts, ruled: ScannedPosts) -> Iterator[Pair]:
    """Rare runs of letters count most, so that posts which only share a template stay apart."""
    asked, known = (list(stated_messages(side.posts, side.pictures)) for side in (new, ruled))
    if not (asked and known):
        return
    runs = shingles([text for _, text in [*known, *asked]])
    columns = np.unique(runs.indices, return_inverse=True)[1]
    runs = sparse.csr_array((runs.data, columns, runs.indptr))
    theirs = runs[: len(known)]
    weights = np.log1p(len(known) / theirs.sum(axis=0).clip(1))
    sizes, lengths = runs @ weights, np.diff(runs.indptr)
    for start in range(len(known), runs.shape[0], BLOCK):
        common = ((runs[start : start + BLOCK] * weights).tocsr() @ theirs.T).tocoo()
        pairs = np.stack([common.row + start, common.col])
        small, large = np.sort(sizes[pairs], axis=0)
        # A cropped screenshot holds only a part of the message.
        excerpt = lengths[pairs].min(axis=0) >= SHORTEST_EXCERPT
        shares = common.data / np.where(excerpt, small, large)
        for pair in np.flatnonzero(shares >= SIMILAR):
            (post, _), (other, _) = asked[pairs[0, pair] - len(known)], known[pairs[1, pair]]
            yield post, other, common.data[pair] / large[pair], "message"


def _by_picture(
    new: ScannedPosts, ruled: ScannedPosts, read_from: Sequence[Path]
) -> Iterator[Pair]:
    asked, known = (_owners(side.posts) for side in (new, ruled))
    pictures = pd.concat([ruled.pictures.loc[list(known)], new.pictures.loc[list(asked)]])
    theirs = {key: place for place, key in enumerate(known)}
    ours = {key: place for place, key in enumerate(asked, len(known))}
    cropped = [(theirs[other], ours[key]) for key, other in _crops(new, ruled, read_from)]
    for first, second in same_pictures(pictures, cropped):
        if first < len(known) <= second:
            for other, post in product(known[pictures.index[first]], asked[pictures.index[second]]):
                yield post, other, SIMILAR, "picture"


def _crops(
    new: ScannedPosts, ruled: ScannedPosts, read_from: Sequence[Path]
) -> Iterator[tuple[str, str]]:
    asked, known = (picture_keys(side.posts, "photos") for side in (new, ruled))
    if asked and known:
        earlier = find_keypoints(known, ruled.read, None, read_from)
        scanned = new.pictures.reindex(asked, columns=earlier.columns).dropna()
        rest = find_keypoints(
            [k for k in asked if k not in scanned.index], new.read, None, read_from
        )
        photos = pd.concat([earlier, scanned, rest]).astype({"width": int})
        yield from ((key, other) for key, others in crops(photos, len(known)) for other in others)


def _owners(posts: pd.DataFrame) -> dict[str, list[int]]:
    owners: dict[str, list[int]] = {}
    for position, keys in enumerate(posts["images"]):
        for key in keys:
            owners.setdefault(key, []).append(position)
    return owners
