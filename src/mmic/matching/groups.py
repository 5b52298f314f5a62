"""Which posts are copies of each other: the same picture, the same message or a known group."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mmic.files import digest
from mmic.matching.pictures import Link, same_pictures, written_in
from mmic.matching.texts import near_duplicates
from mmic.media.messages import MESSAGE_WORDS, SCREENSHOT_WORDS, comments_on, substance
from mmic.media.text import clean_text, links_in
from mmic.sources.posts import column_of_lists, picture_keys

# The substance that makes a text a message, rather than a comment or a watermark.
MESSAGE_WORDS_BESIDE_SCREENSHOT = 10  # the screenshot holds the message; this is likely a comment
MESSAGE_WORDS_IN_PHOTO = 5


def find_copies(posts: pd.DataFrame, pictures: pd.DataFrame) -> np.ndarray:
    """Pairs of positions in `posts`, which must be in the order added.

    `pictures` has each key's scan. Whether two posts are linked never
    depends on later posts, so that groups can only grow.
    """
    posts = _without_incidental_pictures(posts, pictures)
    pictures = pictures.loc[picture_keys(posts)]
    groups = enumerate(zip(posts["source"], posts["group"], strict=True))
    _, known = _repeats((post, group) for post, group in groups if group[1])
    shown_by, identical = _repeats(
        (post, key) for post, keys in enumerate(posts["images"]) for key in keys
    )
    said_by, repeated = _repeats(stated_messages(posts, pictures))
    links = chain(
        known,
        identical,
        repeated,
        np.fromiter(shown_by.values(), int)[same_pictures(pictures, _crops(pictures))],
        np.fromiter(said_by.values(), int)[near_duplicates(list(map(str, said_by)))],
    )
    return np.array(list(links), int).reshape(-1, 2)


def copy_groups(posts: pd.DataFrame, pictures: pd.DataFrame) -> np.ndarray:
    """For each post, the position of the first among its copies."""
    return first_of_group(len(posts), find_copies(posts, pictures))


def _without_incidental_pictures(posts: pd.DataFrame, pictures: pd.DataFrame) -> pd.DataFrame:
    """Beside a message that stands alone, a card or a logo may be any form's stock picture.

    A photograph always counts: a model that met it in training would know it again in a test.
    """
    cards = written_in(pictures[pictures["graphic"] & pictures["plain"]]).to_dict()

    def counts(key: str, text: str) -> bool:
        if key not in cards:
            return True
        own = clean_text(text)
        return substance(own) < MESSAGE_WORDS or comments_on(own, cards[key])

    pairs = zip(posts["text"], posts["images"], strict=True)
    kept = ([key for key in keys if counts(key, text)] for text, keys in pairs)
    return posts.assign(images=column_of_lists(kept, posts.index))


def _repeats(items: Iterable[tuple[int, Hashable]]) -> tuple[dict[Hashable, int], list[Link]]:
    """The first post with each value, and a link to it from each later one."""
    first: dict[Hashable, int] = {}
    links = [(first[value], post) for post, value in items if first.setdefault(value, post) != post]
    return first, links


def stated_messages(posts: pd.DataFrame, pictures: pd.DataFrame) -> Iterator[tuple[int, str]]:
    """Each message, typed or in a picture, with its post's position. Notes are passed over."""
    needed = np.where(pictures["graphic"], SCREENSHOT_WORDS, MESSAGE_WORDS_IN_PHOTO)
    in_pictures = {
        key: text
        for (key, text), fewest in zip(written_in(pictures).items(), needed, strict=True)
        if substance(text) >= fewest
    }
    for post, (text, keys, heard) in enumerate(posts[["text", "images", "speech_text"]].to_numpy()):
        shown = [in_pictures[key] for key in keys if key in in_pictures]
        if heard and substance(spoken := clean_text(heard)) >= MESSAGE_WORDS:
            shown.append(spoken)
        own = clean_text(text)
        beside = shown and not any(own in message for message in shown)
        if substance(own) >= (MESSAGE_WORDS_BESIDE_SCREENSHOT if beside else MESSAGE_WORDS):
            yield post, own
        elif not own and not keys:
            yield from ((post, digest(link)) for link in sorted(links_in(text)))
        yield from ((post, message) for message in shown)


def _crops(pictures: pd.DataFrame) -> list[Link]:
    places = {key: place for place, key in enumerate(pictures.index)}
    listed = enumerate(pictures["crop_of"].str.split(","))
    return [(places[key], place) for place, keys in listed for key in keys if key in places]


def first_of_group(count: int, links: np.ndarray) -> np.ndarray:
    graph = sparse.coo_array((np.ones(len(links), bool), links.T), shape=(count, count))
    _, groups = connected_components(graph, directed=False)
    return np.asarray(np.unique(groups, return_index=True)[1][groups])
