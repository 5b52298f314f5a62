"""Reading posts, finding what is known of their claims, and deciding. It needs no model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from mmic.dataset.filter import EMPTY, NOT_ASSESSED, is_empty, is_off_topic, other_topics
from mmic.features.featurizer import Featurizer
from mmic.inference.evidence import (
    FACT_CHECK,
    RULING,
    Evidence,
    find_evidence,
    in_a_line,
    in_lines,
    open_index,
)
from mmic.inference.rulings import match, ruled_complaints
from mmic.matching.rulings import ScannedPosts
from mmic.matching.scan import scan_pictures, with_usable_pictures
from mmic.matching.search import Index
from mmic.media.images import ReadPicture
from mmic.media.messages import detected_languages
from mmic.media.placeholders import PLACEHOLDER, placeholder_hashes
from mmic.project import Project
from mmic.settings import Precision, Settings
from mmic.sources.attachments import key_attachments
from mmic.sources.posts import (
    CLASS_NAMES,
    MAX_TEXT_LENGTH,
    MISINFORMATION,
    NOT_MISINFORMATION,
    TOO_LONG,
    column_of_lists,
    picture_keys,
)
from mmic.sources.ratings import FALSE, TRUE

NO_MODEL = "there is no model yet"
UNREAD = "it has a screenshot, which a model trained without local posts does not read"


@dataclass(frozen=True)
class Decoded(ScannedPosts):
    """Posts whose pictures have been looked at and read."""

    inputs: pd.DataFrame  # the same posts, as the model's training would have had them
    featurizer: Featurizer


class Matcher:
    """In a project, it knows the project's rulings and fact-checks, and reuses its features."""

    title, caution = "no model", ""
    learnt_screenshots = True
    precision: Precision = "fp32"

    def __init__(self, project: Project | None) -> None:
        self.project, settings = project, project.settings if project else Settings()
        self.filter, self.scan = settings.filter, settings.scan
        self.placeholders = placeholder_hashes(project.placeholders) if project else []

    @cached_property
    def rulings(self) -> ScannedPosts | None:
        return ruled_complaints(self.project)

    @cached_property
    def index(self) -> Index | None:
        return open_index(self.project, self.rulings) if self.project else None

    def decode(
        self, posts: pd.DataFrame, read: ReadPicture | None = None, cache: Path | None = None
    ) -> Decoded:
        """`images` are files or their bytes, unless they are keys for `read`."""
        raw, read = (posts, read) if read else key_attachments(posts)
        # Just past the limit, so that an over-long text is still refused, but costs no more.
        raw = raw.assign(text=raw["text"].str[: MAX_TEXT_LENGTH + 1]).reset_index(drop=True)
        keys, stores = picture_keys(raw), self.project.caches if self.project else []
        to_read = set(keys if self.scan.read_text else [])
        pictures = scan_pictures(
            keys, read, self.placeholders, to_read, cache, stores, whisper=self.scan.speech
        )
        inputs = posts = with_usable_pictures(raw, pictures)
        if not self.learnt_screenshots:  # only local pictures are read in training
            inputs = with_usable_pictures(raw, pictures.assign(text="", inset=""))
        return Decoded(
            posts, pictures, read, inputs, Featurizer(read, self.precision, cache, stores)
        )

    def match(self, decoded: Decoded) -> pd.DataFrame:
        """What rulings say of each post's very words, and the closest claims as its `evidence`."""
        found = match(decoded, self.rulings, decoded.featurizer.read_from)
        evidence = find_evidence(decoded.posts, self.index, found["ruled_before"])
        return found.assign(evidence=column_of_lists(evidence, found.index))

    def assess(self, decoded: Decoded) -> pd.DataFrame:
        """Encode and score. A post that cannot be scored has no `probability`, only `doubts`."""
        posts = decoded.inputs
        topics = other_topics(posts, self.filter)
        refusals = pd.Series("", posts.index, dtype="str").case_when(
            [
                (posts["text"].str.len() > MAX_TEXT_LENGTH, TOO_LONG),
                (is_off_topic(posts, topics), f"{NOT_ASSESSED}: a complaint of " + topics),
                (is_empty(posts), EMPTY),
            ]
        )
        scores = pd.DataFrame({"probability": np.nan, "doubts": refusals, "topics": topics})
        scores["is_refused"] = refusals != ""
        if len(scored := posts[refusals == ""]):
            scores.update(self._scores(scored, decoded.featurizer)[["probability", "doubts"]])
        return scores

    def _scores(self, posts: pd.DataFrame, featurizer: Featurizer) -> pd.DataFrame:
        return posts.assign(probability=np.nan, doubts=NO_MODEL)

    def decide(self, decoded: Decoded, scores: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
        """A `ruling` on the same words overrides the model, and another `remark` calls for review.

        Evidence on the same claim clears nothing. It calls for review unless the model agrees.
        """
        posts, probability, topics = decoded.posts, scores["probability"], scores["topics"]
        unread = decoded.inputs["photos"].map(tuple) != posts["photos"].map(tuple)
        # A placeholder hides nothing, but any other attachment that was not read may.
        notes = posts["notes"].map(
            lambda notes: "; ".join(n for n in notes.split("; ") if not n.endswith(PLACEHOLDER))
        )
        is_read = ~scores["is_refused"]
        is_ruled = is_read & (found["ruling"] != "") & (notes == "")
        doubts = _joined(
            scores["doubts"].mask(is_ruled, ""),
            np.where(unread & is_read & ~is_ruled, UNREAD, ""),
            np.where((topics != "") & is_read, "also a complaint of " + topics, ""),
            notes,
            [self.caution] * len(posts),
        )
        guesses = np.array(CLASS_NAMES[2])[(probability > 0.5).astype(int)]
        labels = np.select([is_ruled, probability.notna()], [found["ruling"], guesses], "")
        against = _joined(list(map(_objection, found["evidence"], labels, is_ruled)))
        evidence = column_of_lists(map(_telling, found["evidence"]), posts.index)
        # With no objection, what is left agrees with the label, and is named all the same.
        named = against.mask(
            (against == "") & ~is_ruled, in_lines(evidence.map(lambda each: each[:1]))
        )
        return pd.DataFrame(
            {
                "id": posts["id"],
                "label": labels,
                "probability": probability,
                "needs_review": (doubts != "")
                | (against != "")
                | ((found["remark"] != "") & ~is_ruled),
                "reason": _joined(named, doubts, found["remark"]),
                "image_text": extract_image_texts(posts),
                "speech_text": posts["speech_text"],
                "detected_language": detected_languages(posts),
                "evidence": evidence,
            }
        )


def extract_image_texts(posts: pd.DataFrame) -> pd.Series:
    """Return each post's `image_text` without the transcript that ends it."""
    pairs = zip(posts["image_text"], posts["speech_text"], strict=True)
    texts = [text.removesuffix(transcript).rstrip("\n") for text, transcript in pairs]
    return pd.Series(texts, posts.index, dtype="str")


def _telling(evidence: list[Evidence]) -> list[Evidence]:
    """The same claim, or one that would be but for a difference. The rest is only on the topic."""
    return [each for each in evidence if each["same_claim"] or each["differences"]]


def _objection(evidence: list[Evidence], label: str, is_ruled: bool) -> str:
    """The evidence that keeps a label from standing without review, if any does."""
    agreeing = {MISINFORMATION: FALSE, NOT_MISINFORMATION: TRUE}.get(label)
    for each in sorted(_telling(evidence), key=lambda each: each["verdict"] != FALSE):
        # The desk's word on these very words yields only to a publisher's "false".
        matters = not is_ruled or (each["kind"], each["verdict"], each["same_claim"]) == (
            FACT_CHECK,
            FALSE,
            True,
        )
        # Each day's bulletin differs from the last. An altered copy has its own `remark`.
        is_routine = (each["kind"], each["verdict"]) == (RULING, TRUE)
        if matters and not ((each["same_claim"] or is_routine) and each["verdict"] == agreeing):
            return in_a_line(each)
    return ""


def _joined(*columns: Iterable[str]) -> pd.Series:
    rows = zip(*columns, strict=True)
    return pd.Series(["; ".join(filter(None, row)) for row in rows], dtype="str")
