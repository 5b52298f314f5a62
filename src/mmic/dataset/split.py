"""Dealing whole groups into training, validation and test, so that old posts stay put."""

from collections import Counter

import numpy as np
import pandas as pd

from mmic.files import digest
from mmic.matching.groups import first_of_group
from mmic.settings import Split

SPLITS = ["train", "validation", "test"]
TRAIN, VALIDATION, TEST, UNPLACED = range(4)


def split_posts(posts: pd.DataFrame, links: np.ndarray, settings: Split) -> pd.DataFrame:
    """Add `group` and `split` by replaying the batches; `posts` must be in the order added.

    The group that the source gave is kept as `event`.
    Groups that a later post or ruling joins together take the split that is nearest to training.
    """
    names = (posts["source"] + "/" + posts["id"]).to_numpy()
    draws = np.array([int(digest(f"{settings.seed}/{name}")[:15], 16) for name in names])
    strata = posts.groupby(["source", "stratum"], sort=False).ngroup().to_numpy()
    split = np.full(len(posts), UNPLACED)
    leaders = np.arange(len(posts))
    batches = np.sort(posts["batch"].to_numpy())
    ruling_links, ruling_batches = find_ruling_links(posts)
    links = np.vstack([links, ruling_links])
    link_batches = batches[links.max(axis=1, initial=0)]
    is_ruling_link = np.arange(len(links)) >= len(links) - len(ruling_links)
    link_batches[is_ruling_link] = np.maximum(link_batches[is_ruling_link], ruling_batches)
    for batch in np.union1d(batches, link_batches):
        end = int(np.searchsorted(batches, batch, side="right"))
        leaders = first_of_group(end, links[link_batches <= batch])
        nearest = np.full(end, UNPLACED)
        np.minimum.at(nearest, leaders, split[:end])
        split[:end] = nearest[leaders]
        _place_new_groups(split[:end], leaders, strata[:end], draws, settings)
    if settings.by == "date":
        split = _by_date(posts, leaders, split, settings)
    return posts.assign(event=posts["group"], group=names[leaders], split=np.array(SPLITS)[split])


def find_ruling_links(posts: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the index pairs of the posts that one ruling covers, and the batch of each ruling.

    A link counts only from its batch on, so that it does not change how earlier batches split.
    """
    first_indexes: dict[str, int] = {}
    links = []
    batches = []
    for index, rulings in enumerate(posts.get("rulings", [])):
        for ruling in rulings.split():
            batch, _, time = ruling.partition("@")
            first_index = first_indexes.setdefault(time, index)
            if first_index != index:
                links.append((first_index, index))
                batches.append(int(batch))
    return np.array(links, int).reshape(-1, 2), np.array(batches, int)


def _by_date(
    posts: pd.DataFrame, leaders: np.ndarray, at_random: np.ndarray, settings: Split
) -> np.ndarray:
    """A source's latest posts are for testing, and a group goes where its earliest post does.

    An undated post counts as old. A source in which most are undated is split at random.
    """
    dates = posts.groupby("source")["date"]
    place = dates.rank(method="first", na_option="top", pct=True)
    limits = [(1 - settings.test) * (1 - settings.validation), 1 - settings.test]
    dated = dates.transform("count") > dates.transform("size") / 2
    own = np.where(dated, np.searchsorted(limits, place - 1e-9), at_random)
    return np.asarray(pd.Series(own).groupby(leaders).transform("min"))


def redraw(posts: pd.DataFrame, settings: Split) -> pd.DataFrame:
    """A fresh split of the same groups, as if all had come in one batch."""
    positions = pd.Series(np.arange(len(posts)))
    first = positions.groupby(posts["group"].to_numpy()).transform("min")
    at_random = settings.model_copy(update={"by": "random"})
    drawn = split_posts(posts.assign(batch=0), np.column_stack([first, positions]), at_random)
    return posts.assign(split=drawn["split"])


def _place_new_groups(
    split: np.ndarray, leaders: np.ndarray, strata: np.ndarray, draws: np.ndarray, settings: Split
) -> None:
    """In random order, a group goes to test, then validation, if that improves balance."""
    shares = {TEST: settings.test, VALIDATION: (1 - settings.test) * settings.validation}
    sizes = np.bincount(strata)
    lacking = {
        part: (share * sizes - np.bincount(strata[split == part], minlength=len(sizes))).tolist()
        for part, share in shares.items()
    }
    new = np.flatnonzero(split == UNPLACED)
    groups: dict[int, Counter[int]] = {}
    for leader, stratum in zip(leaders[new].tolist(), strata[new].tolist(), strict=True):
        groups.setdefault(leader, Counter())[stratum] += 1

    placed = np.full(len(split), TRAIN)
    for leader in sorted(groups, key=draws.__getitem__):
        members = groups[leader].items()
        for part, lack in lacking.items():
            if sum(count * (2 * lack[stratum] - count) for stratum, count in members) > 0:
                placed[leader] = part
                for stratum, count in members:
                    lack[stratum] -= count
                break
    split[new] = placed[leaders[new]]
