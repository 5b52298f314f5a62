"""From posts that have been read to a ranked queue."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mmic.inference.evidence import RULING
from mmic.inference.matcher import Decoded, Matcher
from mmic.inference.output import write_queue
from mmic.inference.queue import rank_and_explain, warnings
from mmic.inference.rulings import with_near_copies
from mmic.media.images import ReadPicture
from mmic.sources.posts import column_of_lists

QUOTED_IDS = "quoted_ids"  # a column of `answer`: the other posts that each row quotes


def triage(
    detector: Matcher,
    posts: pd.DataFrame,
    explain: int,
    outputs: Sequence[Path] = (),
    read: ReadPicture | None = None,
    cache: Path | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Decode, encode and score, match, write. Gives the queue, and any warnings about it."""
    decoded = detector.decode(posts, read, cache)
    queue = answer(detector, decoded, explain).drop(columns=QUOTED_IDS)
    for path in outputs:
        write_queue(queue, detector, decoded, path)
    decoded.featurizer.tidy()
    return queue, warnings(queue, detector)


def answer(detector: Matcher, decoded: Decoded, explain: int) -> pd.DataFrame:
    scores = detector.assess(decoded)
    found = with_near_copies(detector.match(decoded), decoded.posts)
    answers = detector.decide(decoded, scores, found)
    queue = rank_and_explain(detector, decoded, answers, explain)
    closest = answers["evidence"].map(lambda each: each[0]["differences"] if each else "")
    differences = found["differences"].where(found["differences"] != "", closest).astype("str")
    queue = queue.assign(ruled_before=found["ruled_before"], differences=differences)
    queue[QUOTED_IDS] = _list_quoted_ids(found["near_copy_id"], queue)
    return queue


def _list_quoted_ids(near_copy_ids: pd.Series, queue: pd.DataFrame) -> pd.Series:
    id_lists = []
    rows = zip(near_copy_ids, queue["ruled_before"], queue["evidence"], strict=True)
    for near_copy_id, matches, evidence in rows:
        post_ids = {match["id"] for match in matches}
        post_ids.update(item["match_id"] for item in evidence if item["kind"] == RULING)
        post_ids.add(near_copy_id)
        id_lists.append(sorted(post_ids - {""}))
    return column_of_lists(id_lists, queue.index)
