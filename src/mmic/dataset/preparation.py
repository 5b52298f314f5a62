"""From the posts that passed the filter to those that models learn from."""

from collections import Counter
from itertools import chain

import pandas as pd

from mmic.dataset.filter import EMPTY, is_empty, set_aside
from mmic.dataset.split import split_posts
from mmic.dataset.stored import stored_pictures
from mmic.errors import MmicError
from mmic.matching.groups import find_copies
from mmic.matching.scan import scan_pictures, with_usable_pictures
from mmic.media.placeholders import placeholder_hashes
from mmic.project import Project
from mmic.settings import Split
from mmic.sources.posts import FLAGS, picture_keys

SHARED_BY = 3  # posts, for a picture to be checked for a placeholder's words


def scan_project(project: Project, posts: pd.DataFrame) -> pd.DataFrame:
    """Hash every picture, and read those of local posts."""
    read, placeholders = stored_pictures(project), placeholder_hashes(project.placeholders)
    legible = posts if project.settings.scan.read_text else posts[:0]
    local, uses = set(picture_keys(legible[legible["local"]])), Counter(chain(*legible["images"]))
    shared = {key for key, count in uses.items() if count >= SHARED_BY}
    stores = project.scanned, project.caches
    pictures = scan_pictures(
        picture_keys(posts),
        read,
        placeholders,
        local,
        *stores,
        shared,
        project.settings.scan.speech,
    )
    return pictures.loc[:, :"crop_of"]  # the keypoints have a store of their own


def prepare(
    posts: pd.DataFrame, pictures: pd.DataFrame, settings: Split
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The posts with their `group` and `split`, and those that turn out to hold nothing."""
    posts = with_usable_pictures(posts, pictures)
    posts, empty = set_aside(posts, is_empty(posts).map({True: EMPTY, False: ""}))
    if posts.empty:
        raise MmicError("No post has both a verdict and something to read. Add some that do.")
    posts = split_posts(posts, find_copies(posts, pictures), settings)
    unused_columns = ["topics", "details", "no_verdict", *FLAGS, "attachments", "rulings"]
    return posts.drop(columns=unused_columns), empty
