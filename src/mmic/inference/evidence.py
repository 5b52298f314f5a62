"""What published fact-checks and the desk's own rulings say of a post's claim."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from mmic.dataset.stored import fact_checks, stored_pictures
from mmic.features.featurizer import CLAIM_LENGTH, Featurizer
from mmic.features.precision import resolved
from mmic.features.store import Store, cached_rows
from mmic.files import digest
from mmic.matching.claims import conflict
from mmic.matching.differences import words_of
from mmic.matching.rulings import Match, ScannedPosts
from mmic.matching.search import Hit, Index
from mmic.matching.texts import overlap, shingles
from mmic.media.language import is_english
from mmic.media.messages import messages, says_something
from mmic.media.text import clean_text, compute_text_key, differences, links_in, searchable
from mmic.project import Project
from mmic.sources.formats.fact_checks import DETAILS
from mmic.sources.posts import MISINFORMATION, NOT_MISINFORMATION
from mmic.sources.ratings import FALSE, TRUE, meaning_of

FACT_CHECK, RULING = "fact-check", "ruling"
MOST = 5
SAME_CLAIM = 0.5
SHOWN = ["match_id", "kind", "claim", "rating", "verdict", "publisher", "date", "url"]

Evidence = dict[str, Any]


def open_index(project: Project, rulings: ScannedPosts | None) -> Index | None:
    """Of what the raw data holds now. Only claims that data/index lacks are encoded."""
    if project.is_demo_pending:
        return None
    claims = pd.concat(
        [_checked(fact_checks(project)), *([_ruled(rulings.posts)] if rulings else [])],
        ignore_index=True,
    )
    if claims.empty:
        return None
    plain = claims["claim"].str[:CLAIM_LENGTH].map(searchable)
    claims = claims.assign(
        written=claims["claim"],
        claim=plain,
        heading=(plain + " " + claims["title"].map(searchable)).str.strip(),
        is_english=_are_english(list(plain), project),
    )
    precision = resolved(project.settings.features.precision)
    # Only the `index` stage writes to data/index. What it lacks is cached under data/work.
    featurizer = Featurizer(
        stored_pictures(project), precision, project.work / "index", project.caches, project.index
    )
    return Index(claims, project.settings.search, featurizer)


def _checked(checks: pd.DataFrame) -> pd.DataFrame:
    details = pd.DataFrame(map(json.loads, checks["details"]), checks.index, DETAILS, "str").fillna(
        ""
    )
    links = zip(checks["text"], details["links"], strict=True)
    return _claims(checks, FACT_CHECK, checks["text"]).assign(
        **details.drop(columns="links"),
        verdict=details["rating"].map(meaning_of),
        publisher=checks["platform"],
        # Where the claim was seen, or the claim itself if it is only a link.
        links=[links_in(seen if clean_text(claim) else f"{claim} {seen}") for claim, seen in links],
        cited=[set() for _ in range(len(checks))],
    )


def _ruled(posts: pd.DataFrame) -> pd.DataFrame:
    """Of posts with the same words and verdict, the latest stands for all."""
    said = pd.Series(messages(posts), posts.index, dtype="str")
    posts = posts[
        ~posts.assign(words=said.map(compute_text_key)).duplicated(["words", "label"], keep="last")
    ]
    said, is_false = said[posts.index], posts["label"] == 1
    cited = [links_in(text) for text in said]
    return _claims(posts, RULING, said).assign(
        **dict.fromkeys(["title", "summary", "url"], ""),
        rating=np.where(is_false, MISINFORMATION, NOT_MISINFORMATION),
        verdict=np.where(is_false, FALSE, TRUE),
        publisher=posts["source"],
        date=posts.get("recorded", ""),
        links=[
            set() if says_something(text) else own for text, own in zip(said, cited, strict=True)
        ],
        cited=cited,
    )


def _claims(posts: pd.DataFrame, kind: str, texts: pd.Series) -> pd.DataFrame:
    dates = posts["date"].dt.strftime("%Y-%m-%d").fillna("")
    return pd.DataFrame({"match_id": posts["id"], "kind": kind, "claim": texts, "date": dates})


def _are_english(texts: list[str], project: Project) -> np.ndarray:
    keyed = {digest(text): text for text in texts}
    store = Store(project.work / "index", "languages", {"preprocessing": 2}, [project.index])
    found = cached_rows(
        store, list(keyed), lambda key: {"english": is_english(keyed[key])}, "Naming languages"
    )
    return np.asarray(found["english"][list(map(digest, texts))])


def find_evidence(
    posts: pd.DataFrame, index: Index | None, ruled_before: Iterable[list[Match]]
) -> list[list[Evidence]]:
    """For each post the closest claims: by link, by meaning, and those in `ruled_before`."""
    if index is None or posts.empty:
        return [[] for _ in range(len(posts))]
    said, claims = messages(posts), index.claims
    worded = {n: searchable(text) for n, text in enumerate(said) if says_something(text)}
    english = list(map(is_english, worded.values()))
    hits = dict(zip(worded, index.search(list(worded.values()), english, MOST), strict=True))
    found = []
    rows = zip(said, posts.to_dict("records"), ruled_before, strict=True)
    for number, (text, post, matches) in enumerate(rows):
        own = [*_linked(text, claims), *hits.get(number, [])]
        by_meaning = [_described(text, post, claims.iloc[hit.place], hit) for hit in own]
        best: dict[tuple[str, str], Evidence] = {}
        candidates = [*by_meaning, *map(_from_ruling, matches)]
        candidates.sort(key=lambda item: (item["same_text"], item["score"]), reverse=True)
        for each in candidates:
            best.setdefault((each["kind"], each["match_id"]), each)
        found.append(list(best.values())[:MOST])
    return found


def _linked(text: str, claims: pd.DataFrame) -> list[Hit]:
    """The same page, on either side with nothing said of it. The page is never fetched."""
    if not (own := links_in(text)):
        return []
    columns = ["links"] if says_something(text) else ["links", "cited"]
    shared = [not all(map(own.isdisjoint, row)) for row in claims[columns].to_numpy()]
    return [
        Hit(int(place), 1, conflict(searchable(text), ""))
        for place in np.flatnonzero(shared)[-MOST:]
    ]


def _described(text: str, post: Any, claim: pd.Series, hit: Hit) -> Evidence:
    # Whether a ruled post is the same also depends on its photographs, which `_from_ruling` knows.
    is_same_text = claim["kind"] == FACT_CHECK and words_of(post) == {
        compute_text_key(claim["written"])
    }
    changes = hit.conflict if hit.score >= SAME_CLAIM else ""
    if hit.conflict and _is_near_copy(text, claim["claim"]):
        changes = differences(text, claim["written"]) or hit.conflict
    return {
        **claim[SHOWN],
        "claim": claim["written"],
        "score": round(float(hit.score), 4),
        "same_claim": is_same_text or bool(hit.score >= SAME_CLAIM and not hit.conflict),
        "same_text": is_same_text,
        "differences": "" if is_same_text else changes,
    }


def _is_near_copy(text: str, claim: str) -> bool:
    return bool(
        overlap(shingles([clean_text(text), clean_text(claim)]), np.array([[0, 1]]))[0] >= 0.4
    )


def _from_ruling(match: Match) -> Evidence:
    """A similar picture or spelling makes a post related, but only meaning makes it the same."""
    return dict.fromkeys(SHOWN, "") | {
        "match_id": match["id"],
        "kind": RULING,
        "claim": match["text"],
        "rating": match["verdict"],
        "verdict": FALSE if match["verdict"] == MISINFORMATION else TRUE,
        "date": match["date"],
        "score": 1.0 if match["same"] else SAME_CLAIM - 0.01,
        "same_claim": match["same"],
        "same_text": match["same"],
        "differences": match["differences"],
    }


def in_a_line(evidence: Evidence) -> str:
    """Such as: the same claim was rated "False" by AFP (2024-03-05, https://…)."""
    claim = "the same claim" if evidence["same_text"] else "a similar claim"
    rating, by = evidence["rating"][:80], evidence["publisher"]
    if evidence["kind"] == RULING:
        said, facts = f"ruled {rating}", [evidence["match_id"], evidence["date"]]
    else:
        said = (f'rated "{rating}"' if rating else "checked") + f" by {by}" * bool(by)
        facts = [evidence["date"], evidence["url"] or evidence["match_id"]]
    return f"{claim} was {said} ({', '.join(filter(None, facts))})"


def in_lines(evidence: pd.Series) -> pd.Series:
    return evidence.map(lambda found: "; ".join(map(in_a_line, found))).astype("str")


def resembles_false_claim(evidence: list[Evidence]) -> bool:
    """Return whether search takes the post for a false claim. That only ranks it higher."""
    return any(item["same_claim"] and item["verdict"] == FALSE for item in evidence)


def is_debunked(evidence: list[Evidence]) -> bool:
    """Return whether the post's own text was checked, and every such check found it false."""
    return {item["verdict"] for item in evidence if item["same_text"]} == {FALSE}
