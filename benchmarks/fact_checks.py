"""What the search benchmarks share. They run in a project that has fact-checks/checks.csv."""

import os
import re
from pathlib import Path

import pandas as pd

from mmic.inference.matcher import Matcher
from mmic.matching.search import Index
from mmic.media.text import searchable
from mmic.project import Project

DATA = Path(os.environ["MMIC_REAL_DATA"])
# Most tweets end with their author and date. A desk's complaints do not.
SIGNATURE = re.compile(r"\s*[—–-]\s[^—]*\(@\w+\)\s*\w+ \d+, \d{4}\s*$")


def open_index() -> Index:
    index = Matcher(Project.find()).index
    assert index, "Add fact-checks/checks.csv first."
    return index


def tweets(index: Index, *splits: str) -> pd.DataFrame:
    """With each one's `unsigned` text, and the places of its `own` fact-checks in the index."""
    posts = pd.read_csv(DATA / "fact-checks/posts.csv")
    places = {id: place for place, id in enumerate(index.claims["match_id"])}
    return posts.assign(
        text=posts["text"].map(searchable),
        unsigned=posts["text"].str.replace(SIGNATURE, "", regex=True).map(searchable),
        own=[{places[id] for id in ids.split(";")} for ids in posts["checks"]],
    )[posts["split"].isin(splits)]


def translations(held_out: bool) -> pd.DataFrame:
    """Every fourth sentence is held out: no weight is learnt from it, in any language."""
    rows = pd.read_csv(DATA / "translations/sentences.csv", keep_default_na=False)
    return rows[(rows["sentence"] % 4 == 0) == held_out].assign(text=rows["text"].map(searchable))


def with_sentences(index: Index, english: pd.Series) -> Index:
    """The index with some English sentences as further claims, named by their numbers."""
    rows = pd.DataFrame({"claim": english, "heading": english, "summary": "", "is_english": True})
    claims = pd.concat([index.claims, rows.assign(sentence=english.index)], ignore_index=True)
    return Index(claims, index.settings, index.featurizer)
