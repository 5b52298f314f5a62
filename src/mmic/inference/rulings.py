"""What a desk's own rulings say of a post. They count for more than the model does."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mmic.dataset.filter import exclusion_reasons
from mmic.dataset.stored import desk_posts, stored_pictures
from mmic.matching.differences import near_copies
from mmic.matching.rulings import Match, ScannedPosts, find_rulings
from mmic.matching.scan import complete, scan_pictures, with_usable_pictures
from mmic.media.attachments import file_key
from mmic.media.placeholders import placeholder_hashes
from mmic.project import Project
from mmic.sources.posts import column_of_lists, picture_keys


def ruled_complaints(project: Project | None) -> ScannedPosts | None:
    """As they stand in the raw data, so that a verdict or a withdrawal counts at once."""
    if not (project and project.sources) or project.is_demo_pending:
        return None
    posts = desk_posts(project)
    posts = posts[posts["local"] & (exclusion_reasons(posts, project.settings.filter) == "")]
    keys, read, file = (
        picture_keys(posts),
        stored_pictures(project),
        project.scanned / "pictures.parquet",
    )
    scanned = [complete(pd.read_parquet(file))] if file.exists() else []
    new = [key for key in keys if not (scanned and key in scanned[0].index)]
    stock, to_read = placeholder_hashes(project.placeholders), new * project.settings.scan.read_text
    fresh = scan_pictures(
        new,
        read,
        stock,
        set(to_read),
        project.work / "rulings",
        project.caches,
        whisper=project.settings.scan.speech,
    )
    pictures = pd.concat([*scanned, fresh])
    pictures = pictures[pictures.index.map(file_key).isin(keys)]
    return ScannedPosts(
        with_usable_pictures(posts.reset_index(drop=True), pictures), pictures, read
    )


def match(new: ScannedPosts, ruled: ScannedPosts | None, stores: Sequence[Path]) -> pd.DataFrame:
    """Each post's `ruled_before`, and from those any `ruling`, `remark` and `differences`."""
    matches = find_rulings(new, ruled, stores) if ruled else [[]] * len(new.posts)
    columns = ["ruling", "remark", "differences"]
    evidence = pd.DataFrame(map(_weigh, matches), new.posts.index, columns, dtype="str")
    return evidence.assign(ruled_before=column_of_lists(matches, evidence.index))


def with_near_copies(evidence: pd.DataFrame, posts: pd.DataFrame) -> pd.DataFrame:
    """Of two posts in one file that differ in a few words, one may be a forgery of the other."""
    evidence = evidence.assign(near_copy_id="")
    for place, (other, changes) in near_copies(posts, evidence["remark"] == "").items():
        remark = f"it is a near copy of {posts['id'][other]}, with other words"
        evidence.loc[place, ["remark", "differences"]] = remark, changes
        evidence.loc[place, "near_copy_id"] = posts["id"][other]
    return evidence


def _weigh(matches: list[Match]) -> tuple[str, str, str]:
    match [found for found in matches if found["same"]], matches:
        case [same], _:
            return (
                same["verdict"],
                f"the same message was ruled {same['verdict']} ({same['id']})",
                "",
            )
        case [one, other, *_], _:
            return "", f"the same message was ruled both ways ({one['id']}, {other['id']})", ""
        case _, [related, *_]:
            remark = f"it is related to the ruled post {related['id']}, but not the same"
            return "", remark, related["differences"]
    return "", "", ""
